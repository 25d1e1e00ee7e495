/* Reading the servers of a snippet, as a README shows it. */
#pragma once

#include "core/link/found.h"

/* A name, if given, becomes that of the snippet's only server. False after a message. */
bool snippet_read(struct text snippet, const char *name, struct found_file *file);

/* The same for one entry in the keys of mcp.json. */
struct found_file snippet_of_entry(const char *name, json_t *entry);
