/* An MCP server that offers nothing, so that a client shows no failure for one that is off. */
#pragma once

#include "core/relay/upstream.h"

/* Gives such a server's answer to any request. */
struct message stand_in_answer(const struct message *request);

/* An answer to either protocol's greeting, in whichever version the client asks for. */
struct message stand_in_greeting(const struct message *request, const char *capabilities);

/* The answer of a server whose one tool says how to log in. It is an error for any call. */
struct message stand_in_for_login(const struct message *request, const char *cure);

/* Gives an older server's result the members that the stateless protocol requires. */
struct message stand_in_complete(const struct message *answer);
