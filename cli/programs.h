/* Becoming another program, by exec. */
#pragma once

#include "cli/messages.h"
#include "core/output/start_record.h"

/* Both return only on failure, after a message. A NULL program counts as not found. */
enum exit_status become_program(const char *program, const string_list *argv, const char *label);
enum exit_status become_server(const struct server_start *start);
