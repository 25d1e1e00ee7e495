#include "core/start/fetching.h"

#include "core/clients/audience.h"
#include "core/clients/route.h"
#include "core/start/start.h"

struct needs {
    const struct result *result;
    const struct server *only; /* for a view of one server */
    struct table by_name;
};

static void need_piece(const struct piece *piece, void *context)
{
    struct needs *needs = context;
    if (piece->origin == ORIGIN_UNFETCHED)
        table_put(&needs->by_name, piece->name,
                  table_get(&needs->result->inputs.secrets, piece->name));
}

static void need_for_server(struct needs *needs, const struct view *view,
                            const struct server *server)
{
    const enum shown_secrets shown = view->kind->secrets;
    if (shown == SHOWS_UNDEFERRED_SECRETS) {
        const enum route route = route_of(view->client, server, IN_LAUNCH_FILE);
        FOR_EACH(part, &server->parts)
            if (route_leaves_in_entry(route, view->client, server, part))
                value_visit_secrets(part->value, need_piece, needs);
    } else if (shown == SHOWS_ALL_SECRETS || server == needs->only) {
        FOR_EACH(secret, &server->unfetched)
            table_put(&needs->by_name, text_of((*secret)->name), *secret);
    }
}

static secret_list needed_by(const struct view *view, const struct result *result)
{
    struct needs needs = {result};
    if (view->kind->secrets == SHOWS_ONE_SERVER)
        needs.only = clients_server_with_digest(result, view->client, view->server);
    FOR_EACH(server, &result->servers)
        if (server->status == SERVER_SERVED && server->unfetched.count > 0 &&
            client_gets(view->client, server->entry))
            need_for_server(&needs, view, server);
    secret_list secrets = {0};
    for (void *at = table_first(&needs.by_name); at; at = table_next(&needs.by_name, at))
        *VECTOR_ADD(&secrets) = table_value(at);
    return secrets;
}

static secret_list unfetched_tokens(const struct result *result)
{
    secret_list tokens = {0};
    FOR_EACH(server, &result->servers)
        if (server->token && !secret_is_resolved(server->token))
            *VECTOR_ADD(&tokens) = server->token;
    return tokens;
}

bool view_needs_manager(const struct view *view, const struct result *result)
{
    return needed_by(view, result).count > 0;
}

struct caller caller_of(const struct result *result, bool has_terminal)
{
    struct caller caller = {&result->request->process.environment,
                            {json_copy(result->inputs.secrets.object)},
                            has_terminal};
    FOR_EACH(server, &result->servers)
        FOR_EACH(use, &server->uses)
            if (origin_is_secret(use->origin))
                table_put(&caller.secret_names, text_of(use->name), use);
    return caller;
}

void result_fetch_secrets(struct result *result, const secret_list *secrets,
                          const struct fetch_options *options)
{
    if (secrets->count == 0)
        return;
    const struct caller caller = caller_of(result, options->has_terminal);
    secrets_fetch(secrets, options, &caller, result->files);
    FOR_EACH(secret, secrets)
        if (secret_is_resolved(*secret)) {
            resolve_again(result);
            return;
        }
}

bool view_fetch_secrets(const struct view *view, struct result *result,
                        const struct fetch_options *options)
{
    const secret_list needed = needed_by(view, result);
    result_fetch_secrets(result, &needed, options);

    /* Every view tells of a failure that is known, and none asks for more than it needs. */
    const struct view all = view_named(IN_SESSION, "mcp.json");
    const secret_list others = needed_by(&all, result);
    const struct fetch_options from_cache = {options->cache};
    if (view->kind->secrets == SHOWS_ONE_SERVER)
        return needed_by(view, result).count == 0;
    result_fetch_secrets(result, &others, &from_cache);

    /* Logins come last, since they go by a server's URL, which may hold a secret. */
    const bool needs_tokens = view->kind->secrets == SHOWS_ALL_SECRETS;
    const secret_list tokens = unfetched_tokens(result);
    result_fetch_secrets(result, &tokens, needs_tokens ? options : &from_cache);
    return needed_by(view, result).count == 0 &&
           (!needs_tokens || unfetched_tokens(result).count == 0);
}
