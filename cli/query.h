/* What commands ask about a config, answered by the live mount or in this process. */
#pragma once

#include "cli/messages.h"
#include "cli/places.h"
#include "core/start/start_record.h"
#include "core/views/views.h"
#include "core/resolve/resolve.h"

struct query {
    const char *folder; /* a session's, in a live mount; or else: */
    const struct result *result;
    struct findings notes; /* of the views made from it */
};

/* For the invocation's --session, --cwd and INPUTS. False after a message. */
bool query_open(const struct invocation *invocation, const struct view *view, struct query *query);

/* The same inputs, resolved here, with no secret fetched. NULL after a message. */
struct result *query_resolve(const struct invocation *invocation);

/* The same, but an error in the config is reported and gives NULL too. */
struct result *query_resolve_readable(const struct invocation *invocation);

/* NULL after a message. */
json_t *query_explanation(struct query *query);

struct wanted_server {
    const char *name;
    const struct client *client; /* NULL for none */
    bool starts_daemon;          /* if a manager must be asked, so that other starts need not */
    bool falls_back_to_own_variables; /* if its session lacks one that this process has */
};

/* The records for `exec` and `run`. False after a message. */
bool query_server_start(const struct invocation *invocation, const struct wanted_server *wanted,
                        struct server_start *start);
bool query_run_start(struct query *query, const struct view *view, struct run_start *start);

/* An explanation too, but cheaper: of the clients' notes it need only have those made so far. */
json_t *query_problems(struct query *query);

/* A failure's reason is in the explanation. */
int query_view(struct query *query, const struct view *view, struct text *content);

/* Prints an explanation's problems on stderr, and returns whether the configs can be read. */
bool report_problems(const json_t *explanation, const char *client);

string_list server_names(const struct result *result);

/* NULL after a message with a "did you mean". */
const struct server *server_named(const struct result *result, const char *name);
