/* Finding another program, and becoming it. */
#pragma once

#include <jansson.h>

#include "cli/messages.h"
#include "core/base/fault.h"

/* The first client of that name on the PATH that is no shim, ours or hand-made. NULL if none is. */
const char *find_real_client(const char *name);

/* The same, but takes a hand-made shim too. */
const char *find_other_than_shim(const char *name);

/* Returns only on failure, after a message that calls the program `label`. */
enum exit_status become_program(const char *program, string_list *argv, const char *label);

/* Sets the variables and the directory that a server's start has (core/output/start.h). */
struct fault enter_server_surroundings(json_t *start);

void set_variable(const char *name, const char *value);
