#include "core/start/fetching.h"

#include "core/clients/audience.h"

/* The secrets that the view needs, and that no manager has been asked for. */
static secret_list needed_by(const struct view *view, const struct result *result)
{
    struct table unfetched = {0};
    FOR_EACH(server, &result->servers)
        FOR_EACH(secret, &server->unfetched)
            if (client_gets(view->client, server->entry))
                table_put(&unfetched, text_of((*secret)->name), *secret);
    const bool needs_all = view->secrets == SHOWS_ALL_SECRETS;
    const struct value shown =
        needs_all || !table_first(&unfetched) ? (struct value){0} : view_plain_values(view, result);
    const string_list names = value_secret_names(&shown);
    secret_list secrets = {0};
    for (void *at = table_first(&unfetched); at; at = table_next(&unfetched, at))
        if (needs_all || string_list_has(&names, table_key(at).data))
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
            resolve_servers(result);
            return;
        }
}

const struct server *server_fetch_secrets(struct result *result, const struct server *server,
                                          const struct fetch_options *options)
{
    const size_t index = (size_t)(server - result->servers.items);
    result_fetch_secrets(result, &(secret_list){server->unfetched.items, server->unfetched.count},
                         options);
    return index < result->servers.count ? &result->servers.items[index] : NULL;
}

bool view_fetch_secrets(const struct view *view, struct result *result,
                        const struct fetch_options *options)
{
    const secret_list needed = needed_by(view, result);
    result_fetch_secrets(result, &needed, options);

    /*
     * Secrets that this view does not show are only looked up in the cache. So every view tells of
     * a failure that is known, and none asks a manager for more than it needs.
     */
    const struct view all = view_named(IN_SESSION, "mcp.json");
    const secret_list others = needed_by(&all, result);
    const struct fetch_options from_cache = {options->cache};
    result_fetch_secrets(result, &others, &from_cache);

    /* Logins come last, since they go by a server's URL, which may hold a secret. */
    const bool needs_tokens = view->secrets == SHOWS_ALL_SECRETS;
    const secret_list tokens = unfetched_tokens(result);
    result_fetch_secrets(result, &tokens, needs_tokens ? options : &from_cache);
    return needed_by(view, result).count == 0 &&
           (!needs_tokens || unfetched_tokens(result).count == 0);
}
