/*
 * Checks servers side by side. Each gets a process of its own, which may block, and which can find
 * and end all that its server starts.
 */
#pragma once

#include "cli/options.h"
#include "core/start/start.h"

/* examine.c checks one server, and words the verdict. */

struct examination {
    struct server_start start;
    const struct client *client; /* whose time limit holds; may be NULL */
    double seconds;              /* for the whole of it; 0 for as long as a client would wait */
};

/*
 * Gives an object with "name", "status", "tools", "tool_names" and "detail", and for a local server
 * that works also "start_ms" and "memory_bytes". It holds no secret. The server must be the only
 * child of this process.
 */
json_t *examine(const struct examination *examination);

json_t *verdict_of_failure(const struct examination *examination, const char *detail);
bool verdict_is(const json_t *verdict, const char *status);

/* checking.c */

typedef VECTOR(struct examination) examination_list;

/* Fetches what secrets these need, and logs them as handed out. The client may be NULL. */
examination_list examinations_of(const struct invocation *invocation, struct result *result,
                                 const string_list *names, const struct client *client);

/* Called for each verdict as it comes. */
typedef void verdict_reporter(const json_t *verdict, void *context);

/* Gives the verdicts in the order of the list. `report` may be NULL. */
json_t *examine_all(const examination_list *examinations, verdict_reporter *report, void *context);

/* Gives all tools of a server, whatever its filter says. It dies if the server fails. */
string_list server_tool_names(const struct invocation *invocation, struct result *result,
                              const char *name);
