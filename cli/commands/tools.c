#include "cli/check/checking.h"
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/clients/tool_filter.h"

static struct {
    bool include, exclude, all;
} options;

static void list_tools(const struct invocation *invocation, const char *name)
{
    struct result *result = query_resolve_readable(invocation);
    const string_list tools = server_tool_names(invocation, result, name);
    const struct tool_filter filter = tool_filter_of(server_named(result, name), NULL, POLICY_MASK);
    struct columns table = {0};
    FOR_EACH(tool, &tools) {
        const bool is_shown = tool_filter_allows(&filter, *tool);
        columns_add(&table, is_shown ? TONE_PLAIN : TONE_DIM,
                    NAMES(*tool, is_shown ? NULL : "hidden"));
    }
    columns_print(&table);
}

/* A layer's list under any of the role's keys, or NULL. `tools` may be a map of both lists. */
static const struct node *list_at(const struct entry *layer, const struct dialect_key *key,
                                  enum role role)
{
    const struct node *list = layer && key->role == role ? node_at(layer->node, key->path) : NULL;
    return node_is(list, NODE_LIST) || node_is(list, NODE_STRING) ? list : NULL;
}

/* Removes the layer's list, however it is spelt, and returns it. */
static json_t *take_list(struct entry_target target, const struct entry *layer, enum role role)
{
    json_t *taken = NULL;
    for (const struct dialect_key *key = portable_dialect.keys; key->path; key++) {
        const struct node *list = list_at(layer, key, role);
        if (list)
            edit_remove_and_prune(target.file, target_path(target, key->path));
        taken = list && !taken ? node_to_json(list, NULL, NULL) : taken;
    }
    /* This prunes the emptied maps now, before a new list is put in one. */
    saved_flush(target.file);
    return taken;
}

static bool has_list_beneath(const struct entry *entry, const struct entry *layer, enum role role)
{
    for (; entry && entry != layer; entry = entry->change)
        for (const struct dialect_key *key = portable_dialect.keys; key->path; key++)
            if (list_at(entry, key, role) && !entry->source->is_project)
                return true;
    return false;
}

/* Writes to the last of the user's own layers, since that one decides. Returns its file. */
static const struct saved_file *write_filter(const struct config_edit *config,
                                             const struct entry *entry, const string_list *tools)
{
    const struct entry *layer = NULL;
    for (const struct entry *each = entry; each; each = each->change)
        if (config_rule_of_source(config, each->source) ||
            (!each->source->is_switches && strcmp(each->source->path, config->own->path) == 0))
            layer = each;
    const struct entry_target target =
        entry_target(config, layer ? config_rule_of_source(config, layer->source) : NULL,
                     text_string(entry->name));
    json_t *include = take_list(target, layer, ROLE_ONLY_TOOLS);
    json_t *exclude = take_list(target, layer, ROLE_WITHOUT_TOOLS);
    if (options.all) {
        include = has_list_beneath(entry, layer, ROLE_ONLY_TOOLS) ? json_pack("[s]", "*") : NULL;
        exclude = has_list_beneath(entry, layer, ROLE_WITHOUT_TOOLS) ? json_array() : NULL;
    } else {
        *(options.include ? &include : &exclude) = json_from_strings(tools);
    }
    if (include)
        edit_put(target.file, target_path(target, "tools/include"), include);
    /* In one map, the include list would cancel the exclude list. */
    if (exclude)
        edit_put(target.file, target_path(target, include ? "excludeTools" : "tools/exclude"),
                 exclude);
    return target.file;
}

static void tell_of_filter(const struct invocation *invocation, const char *name)
{
    const struct server *server = server_named(query_resolve(invocation), name);
    if (!server->fields)
        return;
    const struct tool_filter filter = tool_filter_of(server, NULL, POLICY_MASK);
    string_list lists = {0};
    FOR_EACH(include, &filter.includes)
        string_list_add(&lists, include->count > 0 ? join(include, ", ") : "no tool");
    say("Of \"%s\", clients get %s%s%s.", name,
        lists.count > 0 ? join(&lists, ", and of those only ") : "every tool",
        filter.exclude.count > 0 ? ", but not " : "", join(&filter.exclude, ", "));
}

static void set_filter(const struct invocation *invocation, const char *name,
                       const string_list *tools)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    const struct entry *entry = server_named(config->result, name)->entry;
    if (entry->source->is_project)
        die("\"%s\" comes from %s; write its filter there", name, position_label(entry->at));
    const struct saved_file *file = write_filter(config, entry, tools);
    config_save(config);
    say("The filter is saved in %s.", config_label(config, file->path));
    tell_of_filter(invocation, name);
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
        die_of_usage("tools takes one of --include TOOL..., --exclude TOOL... and --all");
    if (tools.count > 0 || options.all)
        set_filter(invocation, words->items[0], &tools);
    else
        list_tools(invocation, words->items[0]);
    return STATUS_OK;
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
    .run = command_tools,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_arguments,
};
