/* A request's headers, as the "Name: value" lines that libcurl takes. */
#pragma once

#include "core/base/fault.h"
#include "core/base/text.h"

/* An empty value is written "Name;", since libcurl would drop "Name:". */
const char *header_line(const char *name, const char *value);

bool header_name_is_valid(struct text name);

/* Has a cause if an entry's header cannot be sent. It does not quote the value. */
struct fault header_fault(const char *name, struct text value);

/* Adds those of the lines whose names are not there yet, in either case. */
void headers_add_missing(string_list *headers, const string_list *lines);
