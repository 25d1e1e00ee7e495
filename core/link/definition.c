#include "core/link/definition.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/tool_filter.h"
#include "core/clients/writer.h"
#include "core/resolve/layers.h"

static const char *const start_keys[] = {"command",       "args",  "env",    "envFile",
                                         "cwd",           "url",   "type",   "headers",
                                         "headersHelper", "oauth", TLS_KEYS, NULL};

/* A copy with the types of mcp.json, which a disabled entry lacks. NULL if it is malformed. */
static const struct entry *shaped(const struct entry *entry, enum shape shape)
{
    struct entry *copy = arena_copy(entry, sizeof *entry);
    if (!shape_normalise(entry->node, shape, &copy->node, &(struct fault){0}))
        return NULL;
    copy->change = entry->change ? shaped(entry->change, SHAPE_CHANGE) : NULL;
    return copy;
}

struct server resolve_written(const struct result *context, const struct entry *entry)
{
    const struct entry *whole =
        entry->status == SERVER_MALFORMED ? NULL : shaped(entry, SHAPE_WHOLE);
    return whole ? resolve_alone(context, whole) : (struct server){entry, SERVER_MALFORMED};
}

static json_t *start_of(const struct entry *entry)
{
    json_t *start = json_object();
    for (const struct entry *layer = entry; layer; layer = layer->change)
        FOR_EACH(member, &layer->node->members)
            if (is_one_of(text_label(member->key), start_keys))
                json_object_update_recursive(start,
                                             json_pack("{so}", text_label(member->key),
                                                       node_to_json(member->value, NULL, NULL)));
    return start;
}

struct definition definition_of(const struct profile_servers *servers, const struct entry *entry)
{
    /* The context gets its own cache of paths, so that the caller may rewind the arena. */
    struct result *context = arena_copy(&servers->context, sizeof *context);
    context->files = arena_alloc(sizeof(struct files));
    const struct server server = resolve_written(context, entry);
    json_t *start = start_of(server.entry);
    /* Records keep this digest, so a change in how it is made has servers count as edited. */
    const char *digest = short_digest(json_dumps(start, JSON_SORT_KEYS | JSON_COMPACT), 16);
    return (struct definition){server, context, entry->status != SERVER_DISABLED, start, digest};
}

const char *real_folder(const char *path)
{
    return path && path_is_absolute(path) ? folder_canonical(path, &(struct files){0}) : path;
}

struct text name_in_folder(const char *folder, const char *name)
{
    return text_of(format("%zu %s%s", folder ? strlen(folder) + 1 : 0, folder ? folder : "", name));
}

const struct definition *definition_named(const struct profile_servers *servers, const char *name,
                                          const char *folder)
{
    const struct entry *entry = table_get(&servers->by_name, name_in_folder(folder, name));
    if (!entry)
        return folder ? definition_named(servers, name, NULL) : NULL;
    const struct definition definition = definition_of(servers, entry);
    return arena_copy(&definition, sizeof definition);
}

static void add(struct profile_servers *servers, struct listed_entry listed)
{
    *VECTOR_ADD(&servers->listed) = listed;
    if (!listed.is_change)
        table_put(&servers->by_name, name_in_folder(listed.folder, text_string(listed.entry->name)),
                  listed.entry);
}

static void note_switch(struct profile_servers *servers, struct text name, bool is_on)
{
    *(bool *)table_slot(&servers->switches, name, sizeof(bool)) |= is_on;
}

static void add_rule(struct profile_servers *servers, const struct member *rule)
{
    const struct result *result = servers->result;
    const char *path =
        folder_rule_path(rule->key, environment_home(&result->request->process.environment));
    const char *folder = path_is_absolute(path) ? folder_canonical(path, result->files) : path;
    table_put(&servers->rules, text_of(folder), rule);
    const struct source source = {result->inputs.profile.main_file.path,
                                  .root = node_or_empty(node_get(rule->value, "mcp_servers")),
                                  .is_own = true, .is_of_rule = true};
    const entry_list entries =
        entries_of_source(arena_copy(&source, sizeof source), folder, result->files);
    FOR_EACH(entry, &entries) {
        const bool is_change = !shaped(*entry, SHAPE_WHOLE);
        add(servers, (struct listed_entry){*entry, folder, is_change});
        if (is_change)
            note_switch(servers, (*entry)->name,
                        entry_deciding_switch(*entry) && !entry_is_switched_off(*entry));
    }
    for (const char *const *key = NAMES("enable", "disable"); *key; key++) {
        const struct node *names = node_get(rule->value, *key);
        const bool is_on = strcmp(*key, "enable") == 0;
        note_switch(servers, node_text(names), is_on);
        FOR_EACH_MEMBER(name, names)
            note_switch(servers, node_text(name->value), is_on);
    }
}

void profile_servers_list(struct profile_servers *servers, const source_list *sources,
                          const struct node *main_root)
{
    const struct result *result = servers->result;
    const entry_list entries = entries_collect(sources, &result->inputs.workspace, result->files,
                                               &(struct findings){.unlisted = 0});
    FOR_EACH(entry, &entries)
        add(servers, (struct listed_entry){*entry});
    FOR_EACH_MEMBER(rule, node_get(main_root, "folders"))
        add_rule(servers, rule);
}

struct profile_servers *profile_servers_load(const struct request *request, const char *profile,
                                             const char *folder)
{
    struct request bare = {.state = request->state, .process = request->process};
    bare.settings.value[SETTING_CWD] = folder ? folder : "/dev/null";
    bare.settings.value[SETTING_PROFILE] = profile;
    struct result *result = arena_alloc(sizeof *result);
    *result = (struct result){arena_copy(&bare, sizeof bare), arena_alloc(sizeof(struct files))};
    result->inputs = inputs_gather(result->request, result->files, &result->findings);
    struct profile_servers *servers = arena_alloc(sizeof *servers);
    *servers = (struct profile_servers){result, comparison_context(result)};
    const struct finding *error = result->findings.listed[LEVEL_ERROR].items;
    if (!error)
        profile_servers_list(servers, &result->inputs.sources,
                             folder ? NULL : result->inputs.profile.main_file.root);
    else
        servers->fault = (struct fault){finding_placed_message(error), error->cure};
    return servers;
}

enum config_state config_state_of(const char *config_home)
{
    const struct arena_mark mark = arena_mark();
    struct files files = {0};
    struct findings findings = {.unlisted = 0};
    const struct node *root = own_file_load(config_home, &files, &findings).root;
    const bool is_empty = root ? root->members.count == 0 : !profile_source_in(config_home, &files);
    const string_list folders = profile_folders(config_home);
    for (size_t i = 1; i < folders.count; i++)
        own_file_load(folders.items[i], &files, &findings);
    const bool has_slip =
        findings.listed[LEVEL_WARNING].count > 0 || findings_have_error(&findings);
    arena_rewind(mark);
    return has_slip ? CONFIG_IS_MISTYPED : is_empty ? CONFIG_IS_EMPTY : CONFIG_IS_SOUND;
}

/* Comparing. */

struct result comparison_context(const struct result *result)
{
    struct request *request = arena_copy(result->request, sizeof *request);
    request->settings.no_env = true;
    struct result comparison = {request, result->files, .inputs = result->inputs};
    comparison.inputs.workspace = (struct workspace){NO_WORKSPACE};
    comparison.inputs.marks_unset = true;
    return comparison;
}

static const char *identity_of(const struct server *server, const struct printed_server *printed)
{
    json_t *login = json_object();
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (role_traits(role)->is_login_setting)
            entry_set(login, format("%u", role),
                      value_print(server_value(server, role), POLICY_REVEAL));
    const json_t *identity = json_pack(
        "{si sO* sO* sO* sO* sO* sO* sO* sO*}", "type", (int)printed->transport, "command",
        printed->command, "args", unless_empty(printed->args), "env", unless_empty(printed->env),
        "cwd", printed->has_own_cwd ? printed->cwd : NULL, "url", printed->url, "headers",
        unless_empty(printed->headers), "oauth", unless_empty(login), "envFile",
        value_print(value_get(server->fields, "envFile"), POLICY_REVEAL));
    return json_dumps(identity, JSON_SORT_KEYS | JSON_COMPACT);
}

struct match_key match_key_of(const struct result *comparison, const struct server *server)
{
    if (!server->fields)
        return (struct match_key){0};
    const struct print_options printing = {.workspace = &comparison->inputs.workspace,
                                           .files = comparison->files,
                                           .policy = POLICY_REVEAL};
    struct printed_server printed = server_print(server, &printing);
    const char *program = text_label(path_basename(json_text(printed.command).data));
    const char *first = json_text(json_array_get(printed.args, 0)).data;
    struct match_key key = {.url = json_string_value(printed.url)};
    key.has_yes_flag = strings_equal(program, "npx") && is_one_of(first, NAMES("-y", "--yes"));
    printed.args = json_copy(printed.args);
    if (key.has_yes_flag)
        json_array_remove(printed.args, 0);
    const size_t skipped = is_one_of(program, NAMES("npx", "bunx", "pnpx"));
    struct text package = skipped ? json_text(json_array_get(printed.args, 0)) : text_of(program);
    if (text_is(text_take_until(&package, '@'), "mcp-remote")) {
        key.proxy = json_array_size(printed.args) == skipped + 1 ? BARE_PROXY : PROXY_WITH_OPTIONS;
        key.url = json_text(json_array_get(printed.args, skipped)).data;
    }
    key.identity = identity_of(server, &printed);
    return key;
}

const char *filter_of(const struct server *server, const struct client *client)
{
    const struct tool_lists lists = tool_lists_of(server, client, POLICY_REVEAL);
    return lists.only || lists.without ? json_line(json_pack("[O?O?]", lists.only, lists.without))
                                       : "";
}

const char *identity_differences(const char *one, const char *other)
{
    if (!one || !other || strings_equal(one, other))
        return NULL;
    json_t *ones = json_loads(one, JSON_ALLOW_NUL, NULL);
    json_t *others = json_loads(other, JSON_ALLOW_NUL, NULL);
    string_list keys = {0};
    for (const char *const *key = start_keys; *key; key++)
        if (!are_equal(json_object_get(ones, *key), json_object_get(others, *key)))
            string_list_add(&keys, *key);
    return join(&keys, ", ");
}
