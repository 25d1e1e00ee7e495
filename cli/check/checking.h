/* Checking servers side by side. Each gets a process, which can block and can find all it starts.
 */
#pragma once

#include "cli/check/examine.h"
#include "cli/options.h"

typedef VECTOR(struct examination) examination_list;

/* Fetches what secrets these need, and logs them as handed out. The client may be NULL. */
examination_list examinations_of(const struct invocation *invocation, struct result *result,
                                 const string_list *names, const struct client *client);

/* Called for each verdict as it comes. */
typedef void verdict_reporter(const json_t *verdict, void *context);

/* Gives the verdicts in the order of the list. `report` may be NULL. */
json_t *examine_all(const examination_list *examinations, verdict_reporter *report, void *context);

/* All tools of a server of the result, whatever its filter says. False after a message. */
bool server_tool_names(const struct invocation *invocation, struct result *result, const char *name,
                       string_list *tools);
