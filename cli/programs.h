/* Finding another program, and becoming it. */
#pragma once

#include "cli/messages.h"
#include "core/output/start_record.h"

/* The first client of that name on the PATH that is no shim, ours or hand-made. NULL if none is. */
const char *find_real_client(const char *name);

/* The same, but takes a hand-made shim too. */
const char *find_other_than_shim(const char *name);

/* Both return only on failure, after a message. A NULL program counts as not found. */
enum exit_status become_program(const char *program, const string_list *argv, const char *label);
enum exit_status become_server(const struct server_start *start);

void set_variable(const char *name, const char *value);
