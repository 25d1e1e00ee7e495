/* Amp. */
#include <fnmatch.h>

#include "core/clients/launch.h"

/* A list is matched as its items with spaces between them. */
static bool field_matches(const struct node *field, const struct node *pattern)
{
    string_list words = {0};
    FOR_EACH_MEMBER(item, field)
        string_list_add(&words, text_string(node_text(item->value)));
    const char *text = words.count > 0 ? join(&words, " ") : text_string(node_text(field));
    return field && fnmatch(text_string(node_text(pattern)), text, FNM_NOESCAPE) == 0;
}

/* The first rule whose patterns all match decides. */
static bool is_rejected(const struct node *rules, const struct node *entry)
{
    FOR_EACH_MEMBER(rule, rules) {
        const struct node *patterns = node_get(rule->value, "matches");
        bool matches = patterns != NULL;
        FOR_EACH_MEMBER(pattern, patterns)
            matches &= field_matches(node_get(entry, text_label(pattern->key)), pattern->value);
        if (matches)
            return text_is(node_text(node_get(rule->value, "action")), "reject");
    }
    return false;
}

/* Amp keeps its switches and its tool filter at the top of the file, outside the entries. */
static void adapt(struct entry_draft *draft)
{
    const struct node *root = draft->entry.source->root;
    draft->entry.is_off = is_rejected(node_get(root, "amp.mcpPermissions"), draft->map);
    draft->entry.without_tools = json_array();
    FOR_EACH_MEMBER(item, node_get(root, "amp.tools.disable")) {
        struct text tool = node_text(item->value);
        if (text_skip(&tool, format("mcp__%s__", draft->entry.label)))
            json_array_append(draft->entry.without_tools, json_from_text(tool));
    }
}

/* Amp's --mcp-config takes the map of servers with no key around it. */
static int print(json_t *file, struct text *printed)
{
    return json_print(json_object_get(file, "amp.mcpServers"), 0, printed);
}

/* Amp takes only one --mcp-config, and the user's own comes first. */
static void plan(struct launch *launch)
{
    if (argv_has_flag(launch->argv, NAMES("--mcp-config")))
        launch_remark(launch,
                      "Amp takes one --mcp-config, so it runs without this session's servers");
    else
        argv_prepend(&launch->argv, format("--mcp-config=%s", launch_config(launch)));
}

const struct client amp_client = {
    .name = "amp",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "amp/settings.{json,jsonc}"},
                               {"AMP_SETTINGS_FILE", NULL, ""}),
    .user_entry =
        {
            .file = "amp/settings.json",
            .reference = "${%s}",
        },
    .dialect =
        {
            .places = NAMES("amp.mcpServers"),
            .recognises = recognises_by_place,
            .adapt = adapt,
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"includeTools", ROLE_ONLY_TOOLS}),
        },
    .format =
        {
            .file_name = "amp.json",
            .is_altered = has_braced_name,
            .print = print,
        },
    .launcher =
        {
            .value_flags = NAMES("--execute", "-x", "--mcp-config", "--settings-file"),
            .serverless_subcommands = NAMES("login", "logout", "update", "version"),
            .plan = plan,
        },
};
