/* Becoming another program, by exec. */
#pragma once

#include "cli/messages.h"
#include "core/start/start_record.h"

/* Both return only on failure, after a message. A NULL program counts as not found. */
enum exit_status become_program(const char *program, const string_list *argv, const char *label);
enum exit_status become_server(const struct server_start *start);

/* The two failures of become_server(), for a server that is started as a child. Both complain. */
bool enter_server_folder(const struct server_start *start);
enum exit_status cannot_run_server(const struct server_start *start, int error);
