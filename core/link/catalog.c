#include "core/link/catalog.h"

#include "core/clients/audience.h"
#include "core/clients/route.h"
#include "core/clients/tool_filter.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/link/definition.h"
#include "core/resolve/layers.h"
#include "core/resolve/shape.h"

/* An entry that is switched off has not been shaped yet. NULL if it is malformed. */
static const struct entry *shaped(const struct entry *entry, enum shape shape)
{
    struct entry *copy = arena_copy(entry, sizeof *entry);
    if (!shape_normalise(entry->node, shape, &copy->node, &(struct fault){0}))
        return NULL;
    copy->change = entry->change ? shaped(entry->change, SHAPE_CHANGE) : NULL;
    return copy;
}

static json_t *start_of(const struct entry *entry)
{
    json_t *start = json_object();
    for (const struct entry *layer = entry; layer; layer = layer->change) {
        json_t *keys = json_object();
        for (const char *const *key = NAMES("command", "args", "env", "envFile", "cwd", "url",
                                            "type", "headers", "headersHelper", "oauth");
             *key; key++)
            if (node_get(layer->node, *key))
                json_object_set(keys, *key, node_to_json(node_get(layer->node, *key), NULL, NULL));
        json_object_update_recursive(start, keys);
    }
    return start;
}

static const char *digest_of_json(const json_t *value)
{
    return format("%.16s", digest_of(text_of(json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT))));
}

/* A malformed entry still has its name, so that a typo takes no entry out of a client's file. */
static void add(struct catalog *catalog, const struct result *context, const char *folder,
                const struct entry *listed)
{
    const struct entry *entry = shaped(listed, SHAPE_WHOLE);
    struct definition *definition = arena_alloc(sizeof *definition);
    *definition = (struct definition){
        entry ? resolve_alone(context, entry) : (struct server){listed, SERVER_MALFORMED}, context,
        folder, listed->status != SERVER_DISABLED, start_of(entry ? entry : listed)};
    definition->digest = digest_of_json(definition->start);
    definition_list *same = table_slot(&catalog->by_name, listed->name, sizeof *same);
    *VECTOR_ADD(same) = definition;
    string_list_add(
        table_slot(&catalog->by_digest, text_of(definition->digest), sizeof(string_list)),
        text_string(listed->name));
}

static void add_profile(struct catalog *catalog, struct request request, const char *name,
                        struct files *files)
{
    request.settings = (struct settings){.value[SETTING_CWD] = "/dev/null"};
    request.settings.value[SETTING_PROFILE] = name;
    struct result *result =
        arena_copy(&(struct result){arena_copy(&request, sizeof request), files}, sizeof *result);
    result->inputs = inputs_gather(result->request, files, &result->findings);
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        catalog->error = catalog->error ? catalog->error : error;
    if (catalog->error)
        return;
    *VECTOR_ADD(&catalog->profiles) = result;
    const struct result comparison = comparison_context(result);
    const struct result *context = arena_copy(&comparison, sizeof comparison);
    const entry_list entries = entries_collect(&result->inputs.sources, &result->inputs.workspace,
                                               files, &(struct findings){.unlisted = 0});
    FOR_EACH(entry, &entries)
        add(catalog, context, NULL, *entry);
}

static void add_rule(struct catalog *catalog, const struct result *context,
                     const struct member *rule)
{
    const char *user_home = environment_home(&context->request->process.environment);
    const char *folder = folder_canonical(folder_rule_path(rule->key, user_home), context->files);
    const struct source source = {context->inputs.profile.main_file.path,
                                  .root = node_or_empty(node_get(rule->value, "mcp_servers")),
                                  .is_own = true, .is_of_rule = true};
    const entry_list entries =
        entries_of_source(arena_copy(&source, sizeof source), folder, context->files);
    FOR_EACH(entry, &entries)
        if (shaped(*entry, SHAPE_WHOLE))
            add(catalog, context, folder, *entry);
        else if (entry_deciding_switch(*entry) && !entry_is_switched_off(*entry))
            table_put(&catalog->switched_on, (*entry)->name, rule);
    const struct node *enabled = node_get(rule->value, "enable");
    table_put(&catalog->switched_on, node_text(enabled), rule);
    FOR_EACH_MEMBER(name, enabled)
        table_put(&catalog->switched_on, node_text(name->value), rule);
}

struct catalog catalog_load(const struct request *request)
{
    const struct request bare = {.state = request->state, .process = request->process};
    struct files *files = arena_alloc(sizeof *files);
    struct catalog catalog = {profile_home_folder(&bare.process, files)};
    const string_list names = profile_names(catalog.config_home);
    FOR_EACH(name, &names)
        if (files_is_folder(files, format("%s/profiles/%s", catalog.config_home, *name)) ||
            name == names.items)
            add_profile(&catalog, bare, *name, files);
    if (catalog.error || catalog.profiles.count == 0)
        return catalog;
    const struct result comparison = comparison_context(catalog.profiles.items[0]);
    const struct result *context = arena_copy(&comparison, sizeof comparison);
    FOR_EACH_MEMBER(rule, node_get(context->inputs.profile.main_file.root, "folders"))
        add_rule(&catalog, context, rule);
    return catalog;
}

struct result *catalog_profile(const struct catalog *catalog, const char *name)
{
    FOR_EACH(profile, &catalog->profiles)
        if (name && strcmp((*profile)->inputs.profile.name, name) == 0)
            return *profile;
    return NULL;
}

bool catalog_has_sources(const struct catalog *catalog)
{
    FOR_EACH(profile, &catalog->profiles)
        if (profile_has_config((*profile)->inputs.profile.folder, &(struct files){0}))
            return true;
    return false;
}

definition_list catalog_find(const struct catalog *catalog, const char *name, const char *folder)
{
    const definition_list *all = table_get(&catalog->by_name, text_of(name));
    if (!all || !folder)
        return all ? *all : (definition_list){0};
    definition_list own = {0}, shared = {0};
    FOR_EACH(definition, all)
        if (!(*definition)->folder)
            *VECTOR_ADD(&shared) = *definition;
        else if (strcmp((*definition)->folder, folder) == 0)
            *VECTOR_ADD(&own) = *definition;
    return own.count > 0 ? own : shared;
}

const char *definition_profile(const struct definition *definition)
{
    return definition->context->inputs.profile.name;
}

const struct definition *definition_for(const definition_list *definitions, const char *profile)
{
    FOR_EACH(definition, definitions)
        if (profile && strcmp(definition_profile(*definition), profile) == 0)
            return *definition;
    return definitions->items[0];
}

const struct dialect_key *setting_key(const struct client *client, enum role role)
{
    const struct dialect_key *own = key_for_role(client->user_entry.keys, role);
    return own ? own : key_for_role(client->dialect.keys, role);
}

static void add_route(struct offer *offer, const struct client *client,
                      const struct definition *definition)
{
    const struct server *server = &definition->server;
    const enum route route = route_of(client, server, IN_USER_FILE);
    const struct tool_lists tools = tool_lists_of(server, client, POLICY_MASK);
    const bool is_writable = !client->user_entry.takes_no_url &&
                             (!tools.only || setting_key(client, ROLE_ONLY_TOOLS)) &&
                             (!tools.without || setting_key(client, ROLE_WITHOUT_TOOLS));
    const bool is_alike = strcmp(definition->digest, offer->first->digest) == 0;
    offer->routes |= 1U << route;
    offer->is_direct &= route == ROUTE_DIRECT && is_writable && is_alike;
}

struct offer catalog_offer(const struct catalog *catalog, const struct client *client,
                           const char *name, const char *folder)
{
    struct offer offer = {name, .is_direct = true};
    const definition_list all = catalog_find(catalog, name, folder);
    FOR_EACH(listed, &all) {
        const struct definition *definition = *listed;
        const struct audience audience = audience_of(definition->server.entry, client);
        if (audience.only)
            continue;
        *VECTOR_ADD(&offer.definitions) = definition;
        if (!offer.first) {
            offer.first = definition;
            offer.name = audience.name.size > 0 ? text_string(audience.name) : name;
        }
        offer.is_on |= !audience.disabler &&
                       (definition->is_on || table_get(&catalog->switched_on, text_of(name)));
        add_route(&offer, client, definition);
    }
    if (offer.first) {
        const struct tool_lists tools = tool_lists_of(&offer.first->server, client, POLICY_MASK);
        offer.mark = digest_of_json(json_pack("[sbiO?O?]", offer.first->digest, offer.is_direct,
                                              (int)offer.routes, tools.only, tools.without));
    }
    return offer;
}
