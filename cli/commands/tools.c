#include "cli/check/checking.h"
#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/clients/tool_filter.h"
#include "core/base/json.h"
#include "core/relay/filter.h"

static struct {
    bool include, exclude, all;
} options;

static struct tool_filter filter_of(const struct server *server)
{
    const struct tool_lists lists = tool_lists_of(server, NULL, POLICY_MASK);
    return (struct tool_filter){lists.only != NULL, json_strings(lists.only),
                                json_strings(lists.without)};
}

static enum exit_status list_tools(const struct invocation *invocation, const char *name)
{
    struct result *result = query_resolve_readable(invocation);
    string_list tools = {0};
    if (!result || !server_tool_names(invocation, result, name, &tools))
        return STATUS_FAILED;
    const struct tool_filter filter = filter_of(server_named(result, name));
    struct columns table = {0};
    FOR_EACH(tool, &tools) {
        const bool is_shown = filter_allows(&filter, *tool);
        columns_add(&table, is_shown ? TONE_PLAIN : TONE_DIM,
                    NAMES(*tool, is_shown ? NULL : "hidden"));
    }
    columns_print(&table);
    return STATUS_OK;
}

/* The entry that a filter is written to. */
struct target {
    struct saved_file *file;
    string_list path;
    const struct entry *layer; /* NULL if that file has no such entry yet */
};

/* The last of the user's own layers decides, so that is a folder rule's entry if there is one. */
static struct target target_for(struct config_edit *config, const struct entry *entry)
{
    const char *name = text_string(entry->name);
    struct target target = {config->own, string_list_of(NAMES("mcp_servers", name))};
    for (; entry; entry = entry->change) {
        const char *rule = config_rule_of_source(config, entry->source);
        if (rule)
            target = (struct target){
                config->main, string_list_of(NAMES("folders", rule, "mcp_servers", name)), entry};
        else if (!entry->source->is_switches && strcmp(entry->source->path, config->own->path) == 0)
            target.layer = entry;
    }
    return target;
}

/* The path to a key of the entry, which is written as "key" or "map/key". */
static const char *const *path_to(const struct target *target, const char *key)
{
    string_list path = {0};
    FOR_EACH(outer, &target->path)
        string_list_add(&path, *outer);
    for (struct text rest = text_of(key); rest.size > 0;)
        string_list_add(&path, text_string(text_take_until(&rest, '/')));
    string_list_add(&path, NULL);
    return path.items;
}

/* A layer's list under any of the role's keys, or NULL. `tools` may be a map of both lists. */
static const struct node *list_at(const struct entry *layer, const struct dialect_key *key,
                                  enum role role)
{
    const struct node *list = layer && key->role == role ? node_at(layer->node, key->path) : NULL;
    return node_is(list, NODE_LIST) || node_is(list, NODE_STRING) ? list : NULL;
}

/* Removes the target's list, however it is spelt, and returns it. */
static json_t *take_list(const struct target *target, enum role role)
{
    json_t *taken = NULL;
    for (const struct dialect_key *key = portable_dialect.keys; key->path; key++) {
        const struct node *list = list_at(target->layer, key, role);
        if (list)
            edit_remove_and_prune(target->file, path_to(target, key->path));
        taken = list && !taken ? node_to_json(list, NULL, NULL) : taken;
    }
    edit_root(target->file);
    return taken;
}

static bool has_list_beneath(const struct entry *entry, const struct target *target, enum role role)
{
    for (; entry && entry != target->layer; entry = entry->change)
        for (const struct dialect_key *key = portable_dialect.keys; key->path; key++)
            if (list_at(entry, key, role) && !entry->source->is_project)
                return true;
    return false;
}

static void write_filter(const struct target *target, const struct entry *entry,
                         const string_list *tools)
{
    json_t *include = take_list(target, ROLE_ONLY_TOOLS);
    json_t *exclude = take_list(target, ROLE_WITHOUT_TOOLS);
    if (options.all) {
        include = has_list_beneath(entry, target, ROLE_ONLY_TOOLS) ? json_pack("[s]", "*") : NULL;
        exclude = has_list_beneath(entry, target, ROLE_WITHOUT_TOOLS) ? json_array() : NULL;
    } else {
        *(options.include ? &include : &exclude) = json_from_strings(tools);
    }
    if (include)
        edit_put(target->file, path_to(target, "tools/include"), include);
    /* In one map, the include list would cancel the exclude list. */
    if (exclude)
        edit_put(target->file, path_to(target, include ? "excludeTools" : "tools/exclude"),
                 exclude);
}

static void tell_of_filter(const struct invocation *invocation, const char *name)
{
    const struct result *result = query_resolve(invocation);
    const struct server *server = result ? server_named(result, name) : NULL;
    if (!server || !server->fields)
        return;
    const struct tool_filter filter = filter_of(server);
    const char *included = filter.include.count > 0 ? join(&filter.include, ", ") : "no tool";
    say("Of \"%s\", clients get %s%s%s.", name, filter.has_include ? included : "every tool",
        filter.exclude.count > 0 ? ", but not " : "", join(&filter.exclude, ", "));
}

static enum exit_status set_filter(const struct invocation *invocation, const char *name,
                                   const string_list *tools)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    const struct server *server = server_named(config.result, name);
    if (!server)
        return STATUS_FAILED;
    if (server->entry->source->is_project)
        return complain("\"%s\" comes from %s; write its filter there", name,
                        position_label(server->entry->at));
    const struct target target = target_for(&config, server->entry);
    write_filter(&target, server->entry, tools);
    if (config_save(&config) != STATUS_OK)
        return STATUS_FAILED;
    say("The filter is saved in %s.", config_label(&config, target.file->path));
    tell_of_filter(invocation, name);
    return STATUS_OK;
}

static enum exit_status command_tools(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    string_list tools = {0};
    for (size_t i = 1; i < words->count; i++)
        for (struct text rest = text_of(words->items[i]); rest.size > 0;)
            string_list_add(&tools, text_string(text_take_until(&rest, ',')));
    if (options.include + options.exclude + options.all > 1 ||
        (options.include || options.exclude) != (tools.count > 0))
        return complain_of_usage(
            "tools takes one of --include TOOL..., --exclude TOOL... and --all");
    return tools.count > 0 || options.all ? set_filter(invocation, words->items[0], &tools)
                                          : list_tools(invocation, words->items[0]);
}

/* Completing a tool would start the server. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    return invocation->arguments.count > 0 || complete_servers(invocation, candidates);
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"include", .on = &options.include},
    {"exclude", .on = &options.exclude},
    {"all", .on = &options.all},
    {0},
};

const struct command tools_command = {
    .name = "tools",
    .synopsis = "SERVER [--include TOOL... | --exclude TOOL... | --all] [--profile NAME]",
    .summary = "list a server's tools, or choose which of them clients get",
    .run = command_tools,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_arguments,
};
