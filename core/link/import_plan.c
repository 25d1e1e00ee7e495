#include "core/link/import_plan.h"

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/route.h"
#include "core/link/client_rules.h"
#include "core/link/convert.h"
#include "core/link/wanted.h"
#include "core/resolve/identity.h"

static bool ends_with_any(const char *path, const char *const *endings)
{
    for (; endings && *endings; endings++)
        if (text_ends_with(text_of(path), *endings))
            return true;
    return false;
}

/* Which entries --clean and --link must leave as they are, or their client would lose something. */

static const char *login_in_entry(const struct client *client, const struct entry *entry)
{
    const struct node *login = node_or_empty(node_get(entry->written, "oauth"));
    return client->user_entry.holds_tokens && login->members.count > 0
               ? "it holds its client's login"
               : NULL;
}

static const char *why_not_removed(const found_list *found, const struct imported_entry *imported,
                                   const struct server *resolved)
{
    const struct found_file *file = imported->file;
    const struct client *client = file->client;
    const struct entry *entry = resolved->entry;
    if (!client || (!file->place && !ends_with_any(file->path, client->project_files) &&
                    !ends_with_any(file->path, client->dialect.file_names)))
        return "no client that mcpconf knows reads this file";
    if (!client_is_served(client) || !imported->server->path)
        return "no shim serves its client; --link does";
    if (file->place && file->place->is_beyond_shims)
        return "no shim reaches the reader of this file; --link does";
    if (client->tries_both_transports && node_get(entry->written, "url") &&
        !node_get(entry->written, "type"))
        return "with no \"type\", its client tries both HTTP and SSE; add one, or use --link";
    if (login_in_entry(client, entry))
        return login_in_entry(client, entry);
    FOR_EACH(part, &resolved->parts)
        if (!client_takes_part(client, part) && !text_is(part->value->key, "envFile"))
            return format("mcpconf cannot give its \"%s\" back", part_label(part));
    /* Codex fails on a profile that changes a server which is not there. */
    FOR_EACH(other, found)
        for (size_t i = 0;
             other != file && other->client == imported->client && i < other->servers.count; i++)
            if (other->servers.items[i].problem &&
                text_equals(other->servers.items[i].entry->name, entry->name))
                return format("%s changes it, and would be left incomplete", other->path);
    return NULL;
}

static bool is_for_clients_login(const struct client *client, const struct part *part)
{
    return part_is_for_connecting(client, part) && part->role != ROLE_URL &&
           part->role != ROLE_HEADERS && part->role != ROLE_BRIDGE &&
           !role_traits(part->role)->is_for_tls &&
           !text_is(value_text(part->value, POLICY_REVEAL), "false");
}

static const char *why_not_linked(const struct imported_entry *imported,
                                  const struct server *resolved)
{
    const struct client *client = imported->client;
    if (!client)
        return "only a client's user-level file is linked";
    if (imported->file->place->is_sandboxed)
        return "a Flatpak cannot start mcpconf";
    if (client->sandbox_key &&
        text_is(node_text(node_get(resolved->entry->written, client->sandbox_key)), "true"))
        return "its client runs it in a sandbox, where mcpconf could not read its secrets";
    if (truth_of(value_text(server_value(resolved, ROLE_SSL_VERIFY), POLICY_REVEAL)) == SAYS_NO)
        return "its \"ssl_verify\" switches off a check that the bridge always makes";
    if (resolved->transport == TRANSPORT_STDIO || imported->server->has_plain_url)
        return NULL;
    if (resolved->transport != TRANSPORT_HTTP && resolved->transport != TRANSPORT_SSE)
        return "the bridge speaks only HTTP and SSE";
    /* The client's own login would be the same in every folder. */
    if (route_of(client, resolved, IN_USER_FILE) == ROUTE_FOLDER)
        return login_in_entry(client, resolved->entry);
    if (server_part(resolved, ROLE_HEADERS_HELPER))
        return "its client runs a header helper for it";
    FOR_EACH(part, &resolved->parts)
        if (is_for_clients_login(client, part))
            return format("its client logs in to it, by \"%s\"", part_label(part));
    return login_in_entry(client, resolved->entry);
}

/* Why the entry must stay as it is, in a few words, or NULL. `resolved` is its own server. */
static const char *why_it_stays(const struct import_plan *plan, const found_list *policy,
                                const struct imported_entry *imported,
                                const struct server *resolved)
{
    if (plan->aim == AIM_COPY)
        return NULL;
    const char *policy_path = policy_naming(policy, resolved);
    if (policy_path)
        return format("the policy in %s goes by its command or URL", policy_path);
    return plan_links(plan) ? why_not_linked(imported, resolved)
                            : why_not_removed(&plan->found, imported, resolved);
}

/* The servers that the profile has, and those that it gets. */

typedef VECTOR(struct planned_server *) planned_list;

static planned_list *servers_like(struct import_plan *plan, const char *folder,
                                  const char *identity)
{
    return table_slot(&plan->by_identity, name_in_folder(folder, identity), sizeof(planned_list));
}

static struct planned_server *server_at(const struct import_plan *plan, const char *folder,
                                        const char *url)
{
    return url ? table_get(&plan->by_url, name_in_folder(folder, url)) : NULL;
}

static struct planned_server *add_server(struct import_plan *plan, const char *folder,
                                         const char *name, struct match_key key)
{
    struct planned_server *server = &plan->servers.items[plan->servers.count++];
    *server = (struct planned_server){name, folder, key, .gains = json_object()};
    table_put(&plan->by_name, name_in_folder(folder, name), server);
    if (key.url && !server_at(plan, folder, key.url))
        table_put(&plan->by_url, name_in_folder(folder, key.url), server);
    planned_list *equals = key.identity ? servers_like(plan, folder, key.identity) : NULL;
    if (equals)
        *VECTOR_ADD(equals) = server;
    return server;
}

/* Adds the servers that the profile has, but for those of a source that is being imported. */
static void add_profile(struct import_plan *plan)
{
    const struct inputs *inputs = &plan->comparison.inputs;
    source_list sources = {0};
    FOR_EACH(source, &inputs->sources)
        if (!source->is_project && !source->is_switches && !source->is_of_rule &&
            !found_at(&plan->found, source->real_path))
            *VECTOR_ADD(&sources) = *source;
    struct profile_servers profile = {&plan->comparison};
    profile_servers_list(&profile, &sources, inputs->profile.main_file.root);
    plan->rules = profile.rules;
    size_t most = profile.listed.count;
    struct table replaced = {0};
    FOR_EACH(file, &plan->found)
        FOR_EACH(server, &file->servers) {
            most++;
            table_put(&replaced, server->entry->name, plan->is_for_projects ? server : NULL);
        }
    plan->servers.items = arena_alloc(most * sizeof *plan->servers.items);
    FOR_EACH(listed, &profile.listed) {
        const struct entry *entry = listed->entry;
        const struct server resolved = resolve_written(&plan->comparison, entry);
        struct planned_server *server = add_server(plan, listed->folder, text_string(entry->name),
                                                   match_key_of(&plan->comparison, &resolved));
        server->is_off = entry->status == SERVER_DISABLED;
        server->existing = resolved.fields ? arena_copy(&resolved, sizeof resolved) : NULL;
        /* A project's own `github` replaces the inherited one, so its token may take that name. */
        const bool is_replaced = !listed->folder && table_get(&replaced, entry->name);
        for (const struct entry *layer = entry; layer && !is_replaced; layer = layer->change)
            extractor_reserve_names(&plan->extractor, layer);
    }
}

/* What the history of imports says of an entry, so that the user's later edits hold. */

/*
 * The key of an entry in the history. A user-level entry is the same one in any copy of its
 * client's file, but each repository's file has entries of its own.
 */
static const char *history_key(const struct imported_entry *imported)
{
    const struct found_file *file = imported->file;
    const bool is_users =
        file->place || (file->client && !ends_with_any(file->path, file->client->project_files));
    const json_t *where = json_pack("[oo]", json_from_label(imported->server->folder),
                                    json_from_text(imported->server->entry->name));
    return format("%s %s", is_users ? file->client->name : printable(file->real_path),
                  json_line(where));
}

static const char *user_file_of(const struct imported_entry *imported)
{
    return imported->file->place ? printable(imported->file->real_path) : NULL;
}

/*
 * Looks the entry up in the history, and sets its `record`. Returns why it must not become a new
 * server, or NULL. That matters only if no server of the profile takes it.
 */
static const char *recall(const struct import_plan *plan, struct imported_entry *imported)
{
    if (plan->keeps_names || plan->forgets)
        return NULL;
    const import_record_list records = import_history_find(&plan->history, history_key(imported));
    const char *file = user_file_of(imported), *reason = NULL;
    FOR_EACH(record, &records) {
        if (strings_equal(record->digest, imported->digest)) {
            imported->record = record;
            return format(
                "it was imported as \"%s\", which is gone or unusable; --again takes it anew",
                record->server);
        }
        const struct planned_server *server =
            plan_server_named(plan, imported->folder, record->server);
        /*
         * In a second CLAUDE_CONFIG_DIR, an entry of this name is another account's, not an edit.
         */
        if (server && !server->entry &&
            (!record->file || !file || strings_equal(record->file, file)) &&
            !table_get(&plan->present, text_of(record->digest)))
            reason = format("it has changed since it was imported as \"%s\"; `mcpconf rm` that to "
                            "take the new one, or add --again to have both",
                            server->name);
    }
    return reason;
}

/* Placing each entry. */

static const char *name_of(const struct imported_entry *imported)
{
    return text_string(imported->server->entry->name);
}

/* Whether the file's references mean the shell's variables, as they do to a client. */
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

/*
 * `docker run -e NAME` gave the container the shell's NAME. Where the profile stores another value
 * under that name, the entry needs a reference that the conversion can lead past it. An envFile may
 * have the name too, and a reference would beat that.
 */
static void refer_to_shadowed(const struct import_plan *plan, struct found_server *server)
{
    const text_list passed = variables_passed_by_entry(server->entry);
    FOR_EACH(name, &passed) {
        if (!table_get(&plan->extractor.shadowed, *name) ||
            node_get(server->entry->node, "envFile"))
            continue;
        struct node *map = map_copy(server->entry->node);
        /* The container did start without a variable that the shell lacks. */
        const bool is_set = environment_get(&plan->comparison.request->process.environment, *name);
        const char *reference = format("${env:%s%s}", text_string(*name), is_set ? "" : ":-");
        map_add_under(map, "env", *name, node_new(NODE_STRING, map->line, text_of(reference)));
        struct entry *entry = arena_copy(server->entry, sizeof *entry);
        entry->node = map;
        server->entry = entry;
    }
}

/* Learns what can be told of an entry by itself. */
static struct imported_entry examine(struct import_plan *plan, const found_list *policy,
                                     struct found_file *file, struct found_server *server)
{
    if (reads_shell(plan, file))
        refer_to_shadowed(plan, server);
    const struct result *context = context_for(plan, file);
    const struct server resolved = resolve_alone(context, server->entry);
    struct imported_entry imported = {file, server, file->place ? file->client : NULL};
    imported.folder = real_folder(server->folder);
    imported.digest = entry_digest(server->entry->written);
    imported.match_key = match_key_of(context, &resolved);
    table_put(&plan->present, text_of(imported.digest), server);
    if (!resolved.fields || memchr(server->entry->name.data, '\0', server->entry->name.size)) {
        server->problem = "it cannot be resolved";
        return imported;
    }
    const struct conversion trial = convert(plan, extractor_for_trial(), &imported);
    imported.filter = filter_of(&resolved, NULL);
    imported.literal_secrets = trial.literal_secrets;
    imported.needs_its_client = trial.needs_client != NULL;
    server->has_plain_url = plan_links(plan) && resolved.transport != TRANSPORT_STDIO &&
                            trial.literal_secrets.count == 0 && resolved.uses.count == 0;
    server->keeps_url = server->has_plain_url && imported.client &&
                        route_lets_client_keep_url(imported.client, &resolved);
    server->stays_because =
        trial.needs_client ? trial.needs_client : why_it_stays(plan, policy, &imported, &resolved);
    return imported;
}

/*
 * Whether two entries may become one server. Two of one file may not. `clients.X` holds only one
 * name, one switch and one filter, so two entries of one client must agree in those.
 */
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

static bool can_join(const struct import_plan *plan, const struct planned_server *server,
                     const struct imported_entry *imported)
{
    /* A linked entry that is on needs a server that is on. */
    if (!server || !strings_equal(server->match_key.identity, imported->match_key.identity) ||
        (plan_links(plan) && server->existing && server->is_off && !imported->server->is_off))
        return false;
    FOR_EACH(earlier, &server->from)
        if (!may_share_a_server(earlier, imported))
            return false;
    /* `clients.X` can add a filter, but cannot widen one that the server has. */
    const char *filter = server->existing ? filter_of(server->existing, imported->client) : NULL;
    return !filter || strings_equal(filter, imported->filter) || (imported->client && !filter[0]);
}

/* A server that the entry can join, or NULL. One of the same name is preferred. */
static struct planned_server *equal_server(struct import_plan *plan,
                                           const struct imported_entry *imported)
{
    struct planned_server *named = plan_server_named(plan, imported->folder, name_of(imported));
    if (!plan->replaces && can_join(plan, named, imported))
        return named;
    const planned_list *equals = servers_like(plan, imported->folder, imported->match_key.identity);
    FOR_EACH(server, equals)
        if (!plan->keeps_names && can_join(plan, *server, imported))
            return *server;
    return NULL;
}

/*
 * A linked project's server must not hide one that other clients go on calling in that folder. In
 * another profile's folder it should: the one that it hides is the default profile's.
 */
static const struct planned_server *namesake_of(const struct import_plan *plan, const char *folder,
                                                const char *name)
{
    const struct planned_server *server = plan_server_named(plan, folder, name);
    return !server && plan_links(plan) && !plan->is_for_projects
               ? plan_server_named(plan, NULL, name)
               : server;
}

static struct planned_server *new_server(struct import_plan *plan,
                                         const struct imported_entry *imported)
{
    const char *own = name_of(imported), *name = own, *folder = imported->folder;
    const char *client = imported->file->client ? imported->file->client->name : "imported";
    for (unsigned number = 1; !plan->replaces && namesake_of(plan, folder, name); number++)
        name = number == 1 ? format("%s-%s", own, client) : format("%s-%s-%u", own, client, number);
    const struct planned_server *like = namesake_of(plan, folder, own);
    like = like ? like : server_at(plan, folder, imported->match_key.url);
    struct planned_server *server = add_server(plan, folder, name, imported->match_key);
    server->entry = json_object();
    server->like = like;
    server->is_off = true;
    return server;
}

/*
 * An entry that only runs mcp-remote on another server's URL is not taken. As a server of its own,
 * every client would get it beside that one. Merged with that one, it would lose the login that
 * mcp-remote keeps.
 */
static const char *why_proxy_is_not_taken(struct import_plan *plan,
                                          const struct imported_entry *imported)
{
    struct planned_server *direct = server_at(plan, imported->folder, imported->match_key.url);
    if (plan_links(plan) || plan->keeps_names || imported->match_key.proxy != BARE_PROXY ||
        !direct || direct->match_key.proxy != NO_PROXY)
        return NULL;
    planned_withhold(direct, imported->client);
    return format("it is \"%s\" through mcp-remote, which keeps a login of its own", direct->name);
}

/*
 * The server that the entry becomes, or NULL if it is not taken. An entry that was imported before
 * keeps its server, even if that has been edited since.
 */
static struct planned_server *server_for(struct import_plan *plan, struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    const char *reason = recall(plan, imported);
    struct planned_server *server =
        imported->record ? plan_server_named(plan, imported->folder, imported->record->server)
                         : NULL;
    server = server && server->existing ? server : equal_server(plan, imported);
    if (server)
        return server;
    if (plan->keeps_names && !plan->replaces &&
        plan_server_named(plan, imported->folder, name_of(imported))) {
        found->problem = "there is another server of that name; replace it with --force, or "
                         "`mcpconf rm` it first";
        return NULL;
    }
    reason = reason ? reason : why_proxy_is_not_taken(plan, imported);
    found->stays_because = reason ? reason : found->stays_because;
    return reason ? NULL : new_server(plan, imported);
}

static void place_entry(struct import_plan *plan, struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    /*
     * An entry that stays in its file, and that no other client would get, is not copied: that
     * would only spread its secrets.
     */
    if ((plan->aim == AIM_LINK && found->stays_because) ||
        (plan_links(plan) && imported->needs_its_client))
        return;
    struct planned_server *server = server_for(plan, imported);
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

/*
 * For an entry that joins a server which the profile has. Its secrets are normally stored already.
 * One that is not must be stored before the entry is changed, or it would be lost.
 */
static void keep_secrets(struct import_plan *plan, struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    const bool has_names =
        imported->record && imported->record->secrets.count == imported->literal_secrets.count;
    bool are_stored = true;
    for (size_t i = 0; i < imported->literal_secrets.count; i++) {
        const char *earlier = has_names ? imported->record->secrets.items[i] : NULL;
        if (extractor_finds_stored(&plan->extractor, imported->literal_secrets.items[i], earlier))
            continue;
        are_stored = false;
        if (earlier && plan->aim != AIM_COPY && !found->stays_because)
            found->stays_because = format("mcpconf no longer has its secret %s", earlier);
    }
    if (!are_stored && plan->aim != AIM_COPY && !found->stays_because)
        convert(plan, &plan->extractor, imported);
}

static bool holds_known(const struct import_plan *plan, const struct node *node)
{
    for (struct text rest = node->text; rest.size > 0; rest = text_after(rest, 1))
        if (finder_match(&plan->extractor.known, rest).size > 0)
            return true;
    FOR_EACH(member, &node->members)
        if (holds_known(plan, member->value))
            return true;
    return false;
}

static void settle_secrets(struct import_plan *plan, const struct planned_server *server,
                           struct imported_entry *imported)
{
    struct found_server *found = imported->server;
    if (!server->entry)
        keep_secrets(plan, imported);
    FOR_EACH(value, &imported->literal_secrets)
        if (table_get(&plan->extractor.name_of_value, *value))
            string_list_add(&found->secrets, table_get(&plan->extractor.name_of_value, *value));
    const struct import_record record = {imported->digest, server->name, found->secrets,
                                         user_file_of(imported)};
    if (!plan->keeps_names &&
        !(imported->record && strings_equal(imported->record->server, server->name)))
        import_history_add(&plan->history, history_key(imported), record);
}

/* Puts an entry into the form in which this machine starts it. Returns why it cannot, or NULL. */
static const char *mend(struct found_server *server)
{
    if (server->folder && !path_is_absolute(server->folder))
        return "its project's path is not one of this system";
    struct entry *entry = arena_copy(server->entry, sizeof *entry);
    server->entry = entry;
    return command_line_mend(&entry->node);
}

void plan_make(struct import_plan *plan, const struct result *result, found_list *found)
{
    const struct process_env *process = &result->request->process;
    plan->clients_view = plan->comparison = comparison_context(result);
    plan->extractor.inputs = &plan->comparison.inputs;
    plan->found = *found;
    add_profile(plan);
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers) {
            if (!server->problem && !server->is_ours && reads_shell(plan, file))
                server->problem = mend(server);
            extractor_reserve_names(&plan->extractor, server->entry);
            if (reads_shell(plan, file))
                extractor_note_optional(&plan->extractor, server->entry, &process->environment);
        }
    plan->clients_view.inputs = extractor_shadow(&plan->extractor, result);

    VECTOR(struct imported_entry) all = {0};
    FOR_EACH(file, found) {
        const found_list policy =
            file->place ? policy_load(process, file->client) : (found_list){0};
        FOR_EACH(server, &file->servers)
            if (!server->problem && !server->is_ours)
                *VECTOR_ADD(&all) = examine(plan, &policy, file, server);
    }
    for (enum round round = 0; round < ROUND_COUNT; round++)
        FOR_EACH(imported, &all)
            if (!imported->server->problem && round_of(imported) == round)
                place_entry(plan, imported);
    /*
     * A token under a harmless key is recognised only once a later entry has it under a telling
     * one, so such an entry is converted again.
     */
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            if (server->entry && holds_known(plan, node_from_json(imported->converted)))
                convert(plan, &plan->extractor, imported);
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            settle_secrets(plan, server, imported);
    plan_settle_clients(plan);
}

bool found_is_one_account(const struct found_file *file, const struct result *result)
{
    const struct profile *profile = &result->inputs.profile;
    return found_is_moved(&result->request->process, file) &&
           profile->folder != profile->config_home;
}

const char *other_profile_of(const struct result *result, const struct found_file *file,
                             const struct found_server *server)
{
    const struct profile *own = &result->inputs.profile;
    if (!own->varies_by_folder || !server->folder || !path_is_absolute(server->folder) ||
        server->is_ours || found_is_one_account(file, result))
        return NULL;
    const char *name = profile_by_rule(&result->request->process, server->folder);
    return strings_equal(name, own->name) ? NULL : name;
}
