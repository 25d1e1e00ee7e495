/* Where `render`, `explain` and `run` get a generated file: from the live mount, or locally. */
#pragma once

#include "cli/places.h"
#include "core/output/views.h"

struct query {
    const char *folder; /* a session's, in a live mount; or else: */
    struct result *result;
};

enum query_route { QUERY_MOUNT_FIRST, QUERY_LOCALLY };

/* For the invocation's --session, --cwd and INPUTS. False after a message. */
bool query_open(const struct invocation *invocation, enum query_route route, struct query *query);

/* NULL after a message. */
json_t *query_explanation(const struct query *query);

/* The same, but cheaper: of the clients' notes it need only have those made so far. */
json_t *query_problems(const struct query *query);

/* A failure's reason is in the explanation. */
int query_view(const struct query *query, const struct view *view, struct text *content);

/* Prints an explanation's problems on stderr, and returns whether the configs can be read. */
bool report_problems(const json_t *explanation, const char *client);
