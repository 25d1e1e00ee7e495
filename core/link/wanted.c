/*
 * Most profiles inherit most of their servers, so holding them all would take memory as servers
 * times profiles. One profile is therefore resolved at a time, and of each server only a small JSON
 * object outlives that: its variant. A variant that an earlier profile had too is dropped.
 *
 * A variant has no "name" if `only` keeps the server from the client, and no "settings" if the
 * server is malformed.
 */
#include "core/link/wanted.h"

#include "core/base/json.h"
#include "core/clients/audience.h"
#include "core/clients/route.h"
#include "core/clients/tool_filter.h"
#include "core/clients/writer.h"
#include "core/link/client_rules.h"
#include "core/link/entry_keys.h"
#include "core/link/outside.h"
#include "core/resolve/project.h"
#include "core/state/checkout.h"

struct loader {
    const struct request *request;
    const struct client *client;
    found_list policy;
    struct wanted_entries wanted;
    struct table known_lines;
    plugin_server_list plugins; /* those that the client would hide behind an equal entry */
};

bool route_lets_client_keep_url(const struct client *client, const struct server *server)
{
    const struct tool_lists tools = tool_lists_of(server, client, POLICY_MASK);
    const bool has_filter = can_write_filter(client, server) &&
                            !tool_names_have_pattern(tools.only) &&
                            !tool_names_have_pattern(tools.without);
    const enum route route = route_of(client, server, IN_USER_FILE);
    const bool is_guess =
        route == ROUTE_SECRET || route == ROUTE_TRANSPORT || route == ROUTE_FILTER;
    return route == ROUTE_DIRECT ? can_write_filter(client, server)
                                 : is_guess && has_filter && server->uses.count == 0;
}

/*
 * The start keys for a client to connect by itself. NULL if it cannot, or they would hold a secret.
 */
static json_t *url_keys_of(const struct client *client, const struct definition *definition)
{
    const struct server *server = &definition->server;
    if (!can_write_filter(client, server))
        return NULL;
    FOR_EACH(part, &server->parts)
        if (!role_traits(part->role)->is_tuning && value_needs_hiding(part->value) &&
            server->uses.count == 0)
            return NULL;
    return write_start_keys(&(struct entry_writer){client, definition});
}

/* Notes in the variant whether the client must, may or should connect without `exec`. */
static void add_route(const struct loader *loader, const struct definition *definition,
                      json_t *variant)
{
    const struct client *client = loader->client;
    const struct server *server = &definition->server;
    const bool is_remote = json_object_get(definition->start, "url") != NULL;
    const bool has_policy = says(variant, "policy");
    const bool is_direct = route_of(client, server, IN_USER_FILE) == ROUTE_DIRECT;
    /* `exec` would not bridge such a server, or would lose its credentials. */
    const bool is_beyond_bridge =
        server_part(server, ROLE_BRIDGE) || server_part(server, ROLE_HEADERS_HELPER) ||
        (server->transport != TRANSPORT_HTTP && server->transport != TRANSPORT_SSE);
    if (!has_policy && is_direct && is_beyond_bridge && can_write_filter(client, server) &&
        key_for_role(client->dialect.keys, ROLE_URL))
        entry_set(variant, "needs_url", json_true());
    if (has_policy ? is_remote : route_lets_client_keep_url(client, server))
        entry_set(variant, "may_keep_url", json_true());
    if (has_policy ? is_remote && server->uses.count == 0 : is_direct)
        entry_set(variant, "url_keys", url_keys_of(client, definition));
}

/* The URL, or the command and its arguments, by which Claude Code takes two servers for one. */
static json_t *target_of(const struct entry *entry)
{
    json_t *keys = node_to_json(entry->node, NULL, NULL);
    json_t *target =
        json_pack("[O*O*]", json_object_get(keys, "url"), json_object_get(keys, "command"));
    json_array_extend(target, json_object_get(keys, "args"));
    return target;
}

/*
 * The entry for a project's server serves every repository that has the name, so it takes none of
 * the project's settings, and always calls `exec`. It stays on, or the client would start the
 * repository's own entry instead.
 */
static json_t *variant_of(const struct loader *loader, const struct profile_servers *servers,
                          const struct entry *entry, const char *folder)
{
    const struct client *client = loader->client;
    const bool is_project = entry->source->is_project;
    struct definition definition = definition_of(servers, entry);
    struct server *server = &definition.server;
    json_t *variant = json_pack("{so ss* ss so*}", "server", json_from_text(entry->name), "folder",
                                folder ? printable(folder) : NULL, "definition", definition.digest,
                                "of_project", is_project ? json_true() : NULL);
    FOR_EACH(plugin, &loader->plugins)
        if (!is_project && json_equal(target_of(entry), target_of(plugin->server->entry)))
            list_name_once(variant, "copies", plugin->name);
    const struct audience audience = audience_of(server->entry, client);
    if (audience.only)
        return variant;
    const bool *rule_is_on = is_project ? &(bool){!entry_is_switched_off(entry)}
                                        : table_get(&servers->switches, entry->name);
    entry_set(variant, "name",
              json_from_text(audience.name.size > 0 ? audience.name : entry->name));
    entry_set(variant, "accepted_name",
              json_from_text(client_servers(client, &(server_list){server, 1}).items->name));
    entry_set(
        variant, "on",
        json_boolean(!audience.disabler && (definition.is_on || (rule_is_on && *rule_is_on))));
    if (server->status == SERVER_MALFORMED)
        return variant;
    entry_set(variant, "has_rule", rule_is_on ? json_true() : NULL);
    entry_set(variant, "policy", policy_naming(&loader->policy, server) ? json_true() : NULL);
    entry_set(variant, "settings", is_project ? json_object() : write_settings(client, server));
    entry_set(variant, "variables", variables_of(&definition));
    if (!is_project)
        add_route(loader, &definition, variant);
    return variant;
}

static void add_variant(struct wanted_entries *wanted, json_t *variant)
{
    const char *name = json_member_string(variant, "server");
    if (says(variant, "of_project") && json_object_get(variant, "folder"))
        json_array_append(wanted->of_projects, variant);
    json_array_append(json_member_or_new(wanted->by_name, name, json_array), variant);
    const struct text digest = json_text(json_object_get(variant, "definition"));
    string_list_add(table_slot(&wanted->by_digest, digest, sizeof(string_list)), name);
    json_t *patterns = json_object_get(json_object_get(variant, "variables"), "patterns");
    json_object_update(json_member_or_new(wanted->variables, "patterns", json_object), patterns);
}

/* The rules hold for every profile, so their servers are taken only with the default one. */
static void add_profile(struct loader *loader, const char *profile, bool is_default)
{
    const struct arena_mark start = arena_mark();
    const struct profile_servers *servers = profile_servers_load(loader->request, profile, NULL);
    loader->wanted.fault = servers->fault;
    if (servers->fault.cause)
        return;
    json_t *lines = json_array();
    FOR_EACH(listed, &servers->listed) {
        if (listed->is_change || (listed->folder && !is_default))
            continue;
        const struct arena_mark mark = arena_mark();
        const char *line = json_line(variant_of(loader, servers, listed->entry, listed->folder));
        line = arena_rewind_keeping(mark, line, strlen(line));
        if (!table_get(&loader->known_lines, text_of(line)))
            json_array_append(lines, json_string(line));
    }
    FOR_EACH_JSON(line, json_rewind_keeping(start, lines)) {
        json_t *variant = json_loads(json_string_value(line.value), JSON_ALLOW_NUL, NULL);
        table_put(&loader->known_lines, json_text(line.value), variant);
        if (is_default && !json_object_get(variant, "folder"))
            entry_set(variant, "everyones", json_true());
        add_variant(&loader->wanted, variant);
    }
}

static void add_project(struct loader *loader, const struct review_record *review)
{
    const struct client *client = loader->client;
    struct files files = {0};
    const char *folder = project_folder_of(review->file.path);
    /* An approval outlasts the worktree where it was given, and holds in the main checkout. */
    if (!files_is_folder(&files, folder))
        folder = project_folder_of(review->file.shared_path);
    if (!files_is_folder(&files, folder))
        return;
    const struct table merged = merged_entries(client, folder, &loader->request->process);
    for (void *at = table_first(&merged); at && client->fails_on_merge;
         at = table_next(&merged, at))
        if (!((const struct found_server *)table_value(at))->problem)
            table_put(&loader->wanted.displaced, table_key(at), review);

    const char *project = checkout_project(checkout_around(folder, &files));
    const struct arena_mark mark = arena_mark();
    const struct profile_servers *servers = profile_servers_load(loader->request, NULL, folder);
    json_t *variants = json_object();
    /* A project's file that was edited since `trust` keeps its entries, and gains none. */
    FOR_EACH_JSON(reviewed, review->fingerprint)
        entry_set(variants, reviewed.key,
                  json_pack("{ss so ss ss sb}", "server", reviewed.key, "folder",
                            json_from_label(project), "name", reviewed.key, "definition", "",
                            "of_project", true));
    FOR_EACH(listed, &servers->listed)
        if (listed->entry->source->is_project)
            entry_set(variants, text_string(listed->entry->name),
                      variant_of(loader, servers, listed->entry, project));
    FOR_EACH_JSON(variant, json_rewind_keeping(mark, variants))
        if (!table_get(&merged, text_of(variant.key)))
            add_variant(&loader->wanted, variant.value);
}

/*
 * Claude Code hides a plugin's server behind a user's entry with the same command or URL. Once that
 * entry calls `exec`, it would start the plugin's copy too, under its own login. So we add an entry
 * with the copy's name, which takes its place. No server has that name, so `exec` answers with no
 * tools.
 */
static void hide_copies(struct wanted_entries *wanted)
{
    FOR_EACH_JSON(server, wanted->by_name)
        FOR_EACH_JSON(copy, json_object_get(json_array_get(server.value, 0), "copies")) {
            const struct wanted_entry ours = wanted_entry(wanted, server.key, NULL, NULL);
            if (ours.is_everyones && ours.can_call_exec && !ours.may_keep_url && !ours.url_keys)
                add_variant(wanted,
                            json_pack("{sO sO sO ss sb s{} sb}", "server", copy.value, "name",
                                      copy.value, "accepted_name", copy.value, "definition", "",
                                      "on", true, "settings", "of_project", true));
        }
}

struct wanted_entries wanted_load(const struct request *request, const struct client *client)
{
    struct files files = {0};
    const char *config_home = profile_home_folder(&request->process, &files);
    const struct wanted_entries none = {json_array(), json_object(), json_object(),
                                        config_state_of(config_home)};
    struct loader loader = {request, client, policy_load(&request->process, client), none};
    if (client->hidden_plugin_prefix)
        loader.plugins = plugin_servers(client, &request->process, NULL);
    const string_list profiles = profile_names(config_home);
    for (size_t i = 0; i < profiles.count && !loader.wanted.fault.cause; i++)
        if (i == 0 || files_is_folder(&files, profile_path(config_home, profiles.items[i])))
            add_profile(&loader, profiles.items[i], i == 0);
    const review_list reviews = reviews_list(request->state, &(size_t){0});
    FOR_EACH(review, &reviews)
        add_project(&loader, review);
    hide_copies(&loader.wanted);
    return loader.wanted;
}

static const json_t *variants_for(const struct wanted_entries *wanted, const char *server,
                                  const char *folder)
{
    const json_t *all = json_object_get(wanted->by_name, server);
    if (!folder)
        return all;
    json_t *own = json_array(), *shared = json_array();
    FOR_EACH_JSON(variant, all) {
        const char *its = json_member_string(variant.value, "folder");
        if (!its || strings_equal(its, printable(folder)))
            json_array_append(its ? own : shared, variant.value);
    }
    return json_array_size(own) > 0 ? own : shared;
}

static bool agree_on(const json_t *one, const json_t *other, const char *key)
{
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

/* The file has room for one URL, so that will do only if all variants agree, also in being on. */
static void choose_route(struct wanted_entry *entry, const json_t *variants, const json_t *model)
{
    bool is_alike = true;
    entry->url_keys = json_object_get(model, "url_keys");
    entry->may_keep_url = true;
    FOR_EACH_JSON(item, variants) {
        const json_t *variant = item.value;
        if (json_object_get(variant, "name") && !json_object_get(variant, "settings"))
            continue;
        is_alike &= agree_on(variant, model, "definition") && agree_on(variant, model, "on") &&
                    agree_on(variant, model, "settings") && !says(variant, "has_rule");
        entry->can_call_exec |=
            !says(variant, "needs_url") || !agree_on(variant, model, "definition");
        entry->may_keep_url &= says(variant, "may_keep_url");
        if (!json_object_get(variant, "url_keys"))
            entry->url_keys = NULL;
    }
    entry->can_call_exec &= !says(model, "policy");
    if (!is_alike && entry->can_call_exec) {
        entry->may_keep_url = false;
        entry->url_keys = NULL;
    }
}

struct wanted_entry wanted_entry(const struct wanted_entries *wanted, const char *server,
                                 const char *folder, const char *digest)
{
    const json_t *variants = variants_for(wanted, server, folder), *model = NULL;
    struct wanted_entry entry = {server, .is_defined = json_array_size(variants) > 0,
                                 .variables = json_object()};
    entry.is_only_projects = entry.is_defined;
    bool is_of_profile = false;
    FOR_EACH_JSON(item, variants) {
        const json_t *variant = item.value;
        entry.is_only_projects &= says(variant, "of_project");
        if (!json_object_get(variant, "name"))
            continue;
        entry.is_for_client = true;
        entry.is_on |= says(variant, "on");
        entry.is_everyones |= says(variant, "everyones");
        is_of_profile |= !json_object_get(variant, "folder");
        string_list_add(&entry.folders, json_member_string(variant, "folder"));
        json_object_update_recursive(entry.variables,
                                     json_deep_copy(json_object_get(variant, "variables")));
        const bool is_original = strings_equal(json_member_string(variant, "definition"), digest);
        if (json_object_get(variant, "settings") &&
            (!model || (is_original && !agree_on(variant, model, "definition"))))
            model = variant;
    }
    entry.folders.count = is_of_profile ? 0 : entry.folders.count;
    if (!model)
        return entry;
    entry.name = json_member_string(model, "name");
    entry.accepted_name = json_member_string(model, "accepted_name");
    if (table_get(&wanted->displaced, text_of(entry.accepted_name)) && !says(model, "policy"))
        entry.name = entry.accepted_name = format("%s" DISPLACED_SUFFIX, entry.accepted_name);
    entry.definition = json_member_string(model, "definition");
    entry.settings = json_object_get(model, "settings");
    choose_route(&entry, variants, model);
    return entry;
}
