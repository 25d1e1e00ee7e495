/* Who a server would act as here. `status`, `setup` and the explanation all go by this. */
#pragma once

#include "core/resolve/resolve.h"

/* Why the result has its profile, like "by the rule for ~/work". */
const char *profile_reason(const struct result *result);

enum readiness { IS_READY, NEEDS_REVIEW, NEEDS_SECRET, NEEDS_LOGIN, IS_OFF };

/* It asks no store and no server, so an item that a store lacks goes unseen. */
enum readiness readiness_of(const struct result *result, const struct server *server);

/* Whether any server needs something that `setup` asks for. */
bool has_open_servers(const struct result *result);

/*
 * Only a remote server can tell whether it needs a login. Once `setup` has heard that it does not,
 * it makes this empty file in the state folder.
 */
const char *public_server_path(const struct result *result, const struct server *server);

/* A setting's value as it may be shown. */
const char *setting_shown(const struct account_setting *setting);

/* A server's readiness, settings and secrets, for programs and for people. */
struct server_summary {
    const char *state;
    json_t *json;        /* with "state", "settings" and "secrets", as in docs/formats.md */
    string_list phrases; /* one for each setting, and then one for each secret */
};

struct server_summary summary_of(const struct result *result, const struct server *server);
