/* An MCP server that offers nothing, so that a client shows no failure for one that is off. */
#pragma once

#include "core/relay/upstream.h"

struct upstream *stand_in_open(void);

/* Its answer to any request. */
struct message stand_in_answer(const struct message *request);

/* An answer to `initialize` with these capabilities, in whichever version the client asks for. */
struct message stand_in_greeting(const struct message *initialize, const char *capabilities);
