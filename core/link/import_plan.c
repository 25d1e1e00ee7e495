#include "core/link/import_plan.h"

#include "core/base/json.h"
#include "core/link/convert.h"
#include "core/link/import_write.h"
#include "core/link/recall.h"
#include "core/link/shadowing.h"
#include "core/link/staying.h"

typedef VECTOR(struct imported_entry) imported_list;

static const char *name_of(const struct imported_entry *imported)
{
    return text_string(imported->server->entry->name);
}

static bool reads_shell(const struct import_plan *plan, const struct found_file *file)
{
    return !plan->keeps_names && !file->is_source;
}

static const struct result *context_for(const struct import_plan *plan,
                                        const struct found_file *file)
{
    return reads_shell(plan, file) ? &plan->clients_view : &plan->comparison;
}

static struct conversion convert(const struct import_plan *plan, struct secret_extractor *extractor,
                                 struct imported_entry *imported)
{
    const struct result *context = context_for(plan, imported->file);
    struct conversion conversion = {
        {context->request, &context->inputs, context->files, imported->server->entry},
        extractor,
        reads_shell(plan, imported->file)};
    imported->converted = convert_entry(&conversion);
    return conversion;
}

/* Learns what can be told of an entry by itself. */
static struct imported_entry examine(const struct import_plan *plan, const found_list *found,
                                     struct found_file *file, struct found_server *server)
{
    const struct result *context = context_for(plan, file);
    const struct server resolved = resolve_alone(context, server->entry);
    struct imported_entry imported = {file, server, file->place ? file->client : NULL,
                                      plan_real_folder(plan, server->folder),
                                      match_key_of(context, &resolved)};
    if (!resolved.fields || memchr(server->entry->name.data, '\0', server->entry->name.size)) {
        server->problem = "it cannot be resolved";
        return imported;
    }
    const struct conversion trial = convert(plan, extractor_for_trial(), &imported);
    imported.filter = filter_of(&resolved, NULL);
    imported.literal_secrets = trial.literal_secrets;
    server->needs_no_bridge = plan_links(plan) && needs_no_bridge(&imported, &resolved);
    server->needs_its_client = trial.needs_client != NULL;
    server->stays_because =
        trial.needs_client ? trial.needs_client : why_it_stays(plan, found, &imported, &resolved);
    return imported;
}

/* `clients.X` holds one name, one switch and one filter, so a client's second entry must agree. */
static bool may_share_a_server(const struct imported_entry *one, const struct imported_entry *other)
{
    if (one->file == other->file)
        return false;
    if (one->client && other->client && one->client != other->client)
        return true;
    const bool is_set_up_alike =
        text_equals(one->server->entry->name, other->server->entry->name) &&
        one->server->is_off == other->server->is_off;
    return strcmp(one->filter, other->filter) == 0 &&
           (one->client != other->client || !one->client || is_set_up_alike);
}

/* A client can be given a filter of its own, but one that it would get cannot be widened. */
static bool takes_filter(const struct server *existing, const struct imported_entry *imported)
{
    const char *filter = filter_of(existing, imported->client);
    return strcmp(filter, imported->filter) == 0 || (imported->client && !filter[0]);
}

static bool can_join(const struct import_plan *plan, const struct planned_server *server,
                     const struct imported_entry *imported)
{
    if (!server)
        return false;
    /* A linked entry that is on needs a server that is on. */
    if (plan_links(plan) && server->existing && server->is_off && !imported->server->is_off)
        return false;
    FOR_EACH(earlier, &server->from)
        if (!may_share_a_server(earlier, imported))
            return false;
    return planned_has_identity(server, imported->match_key.identity) &&
           (!server->existing || takes_filter(server->existing, imported));
}

/* One of the same name comes first. */
static struct planned_server *equal_server(struct import_plan *plan,
                                           const struct imported_entry *imported)
{
    struct planned_server *server = plan_server_named(plan, imported->folder, name_of(imported));
    if (plan->keeps_names || can_join(plan, server, imported))
        return !plan->replaces && can_join(plan, server, imported) ? server : NULL;
    const position_list *equals =
        plan_servers_like(plan, imported->folder, imported->match_key.identity);
    FOR_EACH(position, equals)
        if (can_join(plan, &plan->servers.items[*position], imported))
            return &plan->servers.items[*position];
    return NULL;
}

/* A linked project's server must not hide one that other clients go on calling in that folder. */
static const struct planned_server *namesake_of(const struct import_plan *plan, const char *folder,
                                                const char *name)
{
    const struct planned_server *server = plan_server_named(plan, folder, name);
    return !server && plan_links(plan) ? plan_server_named(plan, NULL, name) : server;
}

static const char *free_name(const struct import_plan *plan, const struct imported_entry *imported)
{
    const char *own = name_of(imported);
    const char *client = imported->file->client ? imported->file->client->name : "imported";
    const char *name = own;
    for (unsigned attempt = 1; !plan->replaces && namesake_of(plan, imported->folder, name);
         attempt++)
        name =
            attempt == 1 ? format("%s-%s", own, client) : format("%s-%s-%u", own, client, attempt);
    return name;
}

static struct planned_server *new_server(struct import_plan *plan,
                                         const struct imported_entry *imported)
{
    const struct planned_server *like = namesake_of(plan, imported->folder, name_of(imported));
    like = like ? like : plan_server_at(plan, imported->folder, imported->match_key.url);
    const char *like_name = like ? like->name : NULL;
    struct planned_server *server =
        plan_add_server(plan, imported->folder, free_name(plan, imported), imported->match_key);
    server->entry = json_object();
    server->like = like_name;
    server->is_off = true;
    return server;
}

/* Unless it is linked, every client would get that server twice. Merged, it would lose its login.
 */
static const char *why_proxy_is_not_taken(struct import_plan *plan,
                                          const struct imported_entry *imported)
{
    struct planned_server *direct = plan_server_at(plan, imported->folder, imported->match_key.url);
    if (plan_links(plan) || plan->keeps_names || imported->match_key.proxy != BARE_PROXY ||
        !direct || direct->match_key.proxy != NO_PROXY)
        return NULL;
    per_client_withhold(direct, imported->client);
    return format("it is \"%s\" through mcp-remote, which keeps a login of its own", direct->name);
}

/* NULL if the entry is not taken. */
static struct planned_server *server_for(struct import_plan *plan, struct recall *recall,
                                         struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    struct planned_server *server = recall_server(recall, imported);
    server = server ? server : equal_server(plan, imported);
    if (server)
        return server;
    if (plan->keeps_names && !plan->replaces &&
        plan_server_named(plan, imported->folder, name_of(imported))) {
        found->problem = "there is another server of that name; replace it with --force, or "
                         "`mcpconf rm` it first";
        return NULL;
    }
    const char *reason = recall_why_not_again(recall, imported);
    reason = reason ? reason : why_proxy_is_not_taken(plan, imported);
    found->stays_because = reason ? reason : found->stays_because;
    return reason ? NULL : new_server(plan, imported);
}

static void place_entry(struct import_plan *plan, struct recall *recall,
                        struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    /* No other client would get it, so a copy would only spread its secrets. */
    if ((plan->aim == AIM_LINK && found->stays_because) ||
        (plan_links(plan) && found->needs_its_client))
        return;
    struct planned_server *server = server_for(plan, recall, imported);
    if (!server)
        return;
    found->own_name = server->name;
    if (server->entry) {
        server->is_off &= found->is_off;
        convert(plan, &plan->extractor, imported);
    }
    *VECTOR_ADD(&server->from) = *imported;
}

/* An entry of an earlier round has the first choice of names. */
enum round { ROUND_PLAIN, ROUND_PROXY, ROUND_PROJECT, ROUND_COUNT };

static enum round round_of(const struct imported_entry *imported)
{
    return imported->folder ? ROUND_PROJECT : imported->match_key.proxy ? ROUND_PROXY : ROUND_PLAIN;
}

static void place_all(struct import_plan *plan, struct recall *recall, const found_list *found)
{
    imported_list all = {0};
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem && !server->is_ours)
                *VECTOR_ADD(&all) = examine(plan, found, file, server);
    for (enum round round = 0; round < ROUND_COUNT; round++)
        FOR_EACH(imported, &all)
            if (!imported->server->problem && round_of(imported) == round)
                place_entry(plan, recall, imported);
}

/* Its secrets are normally stored already. One that is not must be, before its entry is changed. */
static void keep_secrets(struct import_plan *plan, struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    bool are_stored = true;
    for (size_t i = 0; i < imported->literal_secrets.count; i++) {
        const char *earlier = recall_secret_name(imported, i);
        if (extractor_finds_stored(&plan->extractor, imported->literal_secrets.items[i], earlier))
            continue;
        are_stored = false;
        if (earlier && plan->aim != AIM_COPY && !found->stays_because)
            found->stays_because = format("mcpconf no longer has its secret %s", earlier);
    }
    if (!are_stored && plan->aim != AIM_COPY && !found->stays_because)
        convert(plan, &plan->extractor, imported);
}

static void settle_secrets(struct import_plan *plan, struct recall *recall)
{
    /* Converting again finds a secret under a harmless key, if a later entry has given it away. */
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            if (server->entry)
                convert(plan, &plan->extractor, imported);
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from) {
            if (!server->entry)
                keep_secrets(plan, imported);
            FOR_EACH(value, &imported->literal_secrets)
                if (extractor_name_of(&plan->extractor, *value))
                    string_list_add(&imported->server->secrets,
                                    extractor_name_of(&plan->extractor, *value));
            recall_remember(recall, imported);
        }
}

void plan_make(struct import_plan *plan, const struct result *result, found_list *found)
{
    plan->comparison = comparison_context(result);
    plan->extractor.inputs = &plan->comparison.inputs;
    plan_add_profile(plan, found);
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            extractor_reserve_names(&plan->extractor, server->entry);
    plan->extractor.shadowed = shadowed_among(&plan->extractor.reserved, result, &plan->history);
    plan->clients_view = context_without(&plan->comparison, &plan->extractor.shadowed);

    struct recall recall = recall_begin(plan, found);
    place_all(plan, &recall, found);
    settle_secrets(plan, &recall);
    per_client_settle(plan);
}
