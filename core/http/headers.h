/* A request's headers, as the "Name: value" lines that libcurl takes. */
#pragma once

#include "core/base/fault.h"
#include "core/base/json.h"

/* An empty value is written "Name;", since libcurl would drop "Name:". */
const char *header_line(const char *name, const char *value);

bool header_name_is_valid(struct text name);

/* Adds the lines for an entry's object of headers. A fault quotes no value. */
struct fault headers_from_json(json_t *headers, string_list *lines);

/* Whether a header has the same name as that line, ignoring case. A bare name will do too. */
bool has_header_like(const string_list *headers, const char *line);

/* Adds each line unless has_header_like() finds its name among the headers. */
void headers_add_missing(string_list *headers, const string_list *lines);
