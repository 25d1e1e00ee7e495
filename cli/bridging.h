/* `exec` of a server that it cannot simply become: a remote one, or one with a tool filter. */
#pragma once

#include "cli/messages.h"
#include "core/output/start_record.h"

bool needs_bridge(const struct server_start *start);

/* Serves stdin and stdout until the client or the server ends, with a local server's status. */
enum exit_status run_bridge(const struct server_start *start);
