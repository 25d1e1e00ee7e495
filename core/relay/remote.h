/*
 * An upstream that is a remote server: streamable HTTP from 2025-03-26 to 2026-07-28, or the older
 * SSE transport. docs/remote.md says what it does when things go wrong.
 */
#pragma once

#include "core/config/redactor.h"
#include "core/start/start_record.h"
#include "core/relay/upstream.h"

/*
 * Connects at the first message. NULL with the fault set, if the entry cannot be used. `limit` is
 * on one message, and the other arguments must last as long as the arena.
 */
struct upstream *remote_open(const struct server_start *start, size_t limit,
                             const struct redactor *redactor, struct fault *fault);
