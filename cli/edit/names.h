/* The servers that a command can name. */
#pragma once

#include "cli/messages.h"
#include "core/resolve/resolve.h"

string_list server_names(const struct result *result);

/* NULL after a message with a "did you mean". */
const struct server *server_named(const struct result *result, const char *name);
