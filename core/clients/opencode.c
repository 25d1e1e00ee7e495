/* OpenCode in the layouts of its first and second version, and Kilo, which was forked from it. */
#include <errno.h>
#include <fnmatch.h>

#include "core/base/limits.h"
#include "core/clients/launch.h"
#include "core/config/folder_rules.h"
#include "core/system/io.h"

static const char *as_tool_character(struct text text, size_t index)
{
    return text_span((struct text){text.data + index, 1}, ASCII_WORD "-*?") ? NULL : "_";
}

/* What the rules so far say about one server's tools. The last rule that matches wins. */
struct verdict {
    const char *prefix; /* of its tools' names */
    bool denies_all;
    json_t *exceptions; /* a set: each tool's name stands under itself */
};

static void apply_rule(struct verdict *verdict, struct text pattern, bool denies)
{
    const char *any_tool = format("%s\x01", verdict->prefix);
    if (fnmatch(text_label(pattern), any_tool, FNM_NOESCAPE) == 0 && text_ends_with(pattern, "*"))
        *verdict = (struct verdict){verdict->prefix, denies, json_object()};
    else if (!text_skip(&pattern, verdict->prefix))
        return;
    else if (denies != verdict->denies_all)
        json_put(verdict->exceptions, pattern, json_from_text(pattern));
    else
        json_object_deln(verdict->exceptions, pattern.data, pattern.size);
}

/* Reads the rules at the top of the file that deny tools. */
static void apply_rules(struct entry_draft *draft)
{
    const struct node *root = draft->entry.source->root;
    const char *server = text_string(text_escaped(draft->entry.name, as_tool_character));
    struct verdict verdict = {format("%s_", server), false, json_object()};
    FOR_EACH_MEMBER(rule, node_get(root, "tools"))
        apply_rule(&verdict, rule->key, text_is(node_text(rule->value), "false"));
    FOR_EACH_MEMBER(rule, node_get(root, "permission"))
        apply_rule(&verdict, rule->key, text_is(node_text(rule->value), "deny"));
    FOR_EACH_MEMBER(rule, node_get(root, "permissions"))
        apply_rule(&verdict, node_text(node_get(rule->value, "action")),
                   text_is(node_text(node_get(rule->value, "effect")), "deny"));

    json_t *tools = json_array();
    FOR_EACH_JSON(tool, verdict.exceptions)
        json_array_append(tools, tool.value);
    if (verdict.denies_all && json_array_size(tools) > 0)
        draft->entry.only_tools = tools;
    else
        draft->entry.without_tools = verdict.denies_all ? json_pack("[s]", "*") : tools;
}

/*
 * Adds a rule at the top of the file for each excluded tool. A rule is only ever false, since true
 * also means "allow without asking". So there is no way to write an include list.
 */
static void deny_tools(const struct translation *translation, json_t *entry)
{
    (void)entry;
    FOR_EACH_JSON(name, translation->server.without_tools) {
        const char *tool =
            format("%s_%s", text_string(translation->name), json_string_value(name.value));
        json_put(json_member_or_new(translation->file, "tools", json_object),
                 text_escaped(text_of(tool), as_tool_character), json_false());
    }
}

/*
 * OpenCode replaces {env:X} and {file:X} in the raw text, before it parses the file. In our JSON
 * they are always inside a string, where an escaped brace means the same.
 */
static const char *escape(struct text text, size_t index)
{
    const struct text rest = text_after(text, index);
    const bool is_placeholder = rest.data[0] == '{' && (text_starts_with(rest, "{env:") ||
                                                        text_starts_with(rest, "{file:"));
    return is_placeholder ? "\\u007b" : NULL;
}

static int print(json_t *file, struct text *printed)
{
    struct text text;
    if (json_print(file, 0, &text) < 0)
        return -EFBIG;
    *printed = text_escaped(text, escape);
    return printed->size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

/*
 * OpenCode merges all of its configs key by key: $OPENCODE_CONFIG before a repository's files, and
 * $OPENCODE_CONFIG_CONTENT after them all. So the content can switch off a repository's servers,
 * which would start unresolved, while the rest of that config stays in effect. Where a name
 * clashes, ours gets another, so that no foreign key is merged into it. What the user had in either
 * variable is kept.
 *
 * OpenCode 2 needs --standalone, or its shared service keeps one session's servers for the next.
 */

/* What OpenCode finds in its other configs. */
struct others {
    json_t *servers;  /* name -> the last file that has it */
    json_t *switches; /* the entries that switch off those of a repository */
    bool may_hide_names;
};

/* Gives the user's own value of a variable, and saves it for a run that starts inside this one. */
static const char *users_value(struct launch *launch, const char *name)
{
    const char *saved_as = format("MCPCONF_OWN_%s", name);
    const char *value = environment_get(&launch->process->environment, text_of(saved_as));
    value = value ? value : environment_get(&launch->process->environment, text_of(name));
    launch_set(launch, saved_as, value ? value : "");
    return value && value[0] ? value : NULL;
}

/*
 * Whether a config may define servers that we cannot see. Placeholders are replaced in the raw
 * text, so one in a key or across quotes can reshape the file.
 */
static bool may_hide_names(json_t *config)
{
    FOR_EACH_JSON(item, config)
        if ((item.key && strchr(item.key, '{')) || may_hide_names(item.value))
            return true;
    const char *last = strrchr(json_text(config).data, '{');
    return last && (starts_with(last, "{env:") || starts_with(last, "{file:")) &&
           !strchr(last, '}');
}

static void add_config(struct others *others, json_t *config, const char *path, bool is_repositorys)
{
    others->may_hide_names |= is_repositorys && (json_is_null(config) || may_hide_names(config));
    FOR_EACH_JSON(entry, settings_map(config, "mcp")) {
        if (is_repositorys)
            json_object_set(others->switches, entry.key, json_pack("{sb}", "enabled", false));
        /* The user's own switch for one of our servers is meant to be merged. */
        if (is_repositorys || json_object_size(entry.value) != 1 ||
            !json_object_get(entry.value, "enabled"))
            json_object_set(others->servers, entry.key, json_from_label(path));
    }
}

static struct others read_others(const struct launch *launch, const char *project_pattern)
{
    struct others others = {json_object(), json_object()};
    FOR_EACH(path, &launch->user_files)
        add_config(&others, settings_read(*path), *path, false);
    const char *home =
        folder_canonical(settings_path(launch->process, NULL, "."), &(struct files){0});
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    for (size_t i = folders.count; i-- > 0;) {
        const string_list paths = io_glob(folders.items[i], project_pattern);
        FOR_EACH(path, &paths)
            add_config(&others, settings_read(*path), *path,
                       !strings_equal(folders.items[i], home));
    }
    return others;
}

/*
 * Puts {file:PATH} in the place of each secret, since the client's children inherit the content,
 * and of each string that OpenCode would expand there.
 */
static json_t *by_reference(struct launch *launch, json_t *value, bool is_secret)
{
    if (json_is_string(value) && (is_secret || strchr(json_string_value(value), '{'))) {
        const char *name = format("value-%zu", launch->files.count);
        return json_from_label(
            format("{file:%s}", launch_add_file(launch, name, json_text(value))));
    }
    json_t *copy = json_copy(value);
    FOR_EACH_JSON(item, value) {
        json_t *made =
            by_reference(launch, item.value, is_secret && !strings_equal(item.key, "type"));
        if (item.key)
            json_object_set(copy, item.key, made);
        else
            json_array_set(copy, item.index, made);
    }
    return copy;
}

/*
 * The variable `config_name` gets our launch file, unless the user has a file there. Then our
 * entries go into the content, as does one that must beat the very entry that it was read from.
 */
static void plan_with(struct launch *launch, const char *config_name, const char *project_pattern)
{
    const char *content_name = format("%s_CONTENT", config_name);
    const char *own_file = users_value(launch, config_name);
    const char *own_content = users_value(launch, content_name);
    json_t *content = settings_parse(".json", text_of(own_content ? own_content : "{}"));
    if (json_is_null(content))
        launch_remark(launch, "%s cannot be read, and is left out", content_name);
    content = json_is_null(content) ? json_object() : content;
    struct others others = read_others(launch, project_pattern);
    add_config(&others, content, content_name, false);

    json_t *last_word = json_member_or_new(content, "mcp", json_object);
    json_object_update(last_word, others.switches);
    FOR_EACH_JSON(server, json_copy(launch->servers)) {
        const char *name = server.key, *path = json_member_string(others.servers, name);
        const bool is_same = path && launch_comes_from(launch, name, path);
        if (others.may_hide_names || (path && !is_same)) {
            json_object_set(last_word, name, json_pack("{sb}", "enabled", false));
            name = launch_rename(launch, name, others.may_hide_names ? json_null() : others.servers,
                                 path);
        }
        if (is_same || own_file) {
            json_t *entry = by_reference(launch, server.value, launch_exposes(launch, name));
            json_object_set(entry, "enabled", json_true());
            json_object_set(last_word, name, entry);
        }
    }
    launch_set(launch, config_name, own_file ? own_file : launch_config(launch));
    launch_set(launch, content_name, json_line(content));
}

static void plan(struct launch *launch)
{
    plan_with(launch, "OPENCODE_CONFIG", "{,.opencode/}opencode.{json,jsonc}");
}

static bool is_typed_its_way(const struct node *entry)
{
    const struct text type = node_text(node_get(entry, "type"));
    return text_is(type, "local") || text_is(type, "remote");
}

/* VS Code's settings have "mcp/servers" too. */
static bool recognises(const struct source *source, const struct node *servers)
{
    return servers->kind == NODE_MAP &&
           (servers == node_get(source->root, "mcp") || any_entry(servers, is_typed_its_way));
}

/* These are the members that Kilo has kept as they are in OpenCode. */
// clang-format off
#define OPENCODE_DIALECT \
    .keys = KEYS(TYPE_KEY, {"command", ROLE_COMMAND}, {"environment", ROLE_ENV}, CWD_KEY, \
                 REMOTE_KEYS, {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}, \
                 {"timeout/execution", ROLE_TIMEOUT, UNIT_MILLISECONDS}, \
                 {"timeout/request", ROLE_TIMEOUT, UNIT_MILLISECONDS}, \
                 {"timeout/startup", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS}, \
                 {"oauth/clientId", ROLE_CLIENT_ID}, {"oauth/clientSecret", ROLE_CLIENT_SECRET}, \
                 {"oauth/scope", ROLE_SCOPES, UNIT_SPACED}, \
                 {"oauth/callbackPort", ROLE_CALLBACK_PORT}, \
                 {"oauth/redirectUri", ROLE_REDIRECT_URI}), \
    .types = {"local", "remote", "remote"}, \
    .own_keys = NAMES("oauth"), \
    .syntax = SYNTAX_BRACES, \
    .empties_unset = true, \
    .adapt = apply_rules

#define OPENCODE_LAUNCHER \
    .value_flags = NAMES("--prompt", "--model", "-m", "--agent", "--session", "-s", "--port", \
                         "--hostname", "--log-level", "--worktree"), \
    .folder_flags = NAMES("--dir", "--cwd"), \
    .serverless_subcommands = NAMES("auth", "completion", "providers", "uninstall", "upgrade"), \
    .other_subcommands = NAMES("acp", "agent", "attach", "config", "db", "debug", "export", \
                               "github", "import", "mcp", "models", "plugin", "pr", "run", \
                               "serve", "session", "stats", "web")
// clang-format on

const struct client opencode_client = {
    .name = "opencode",
    .user_places = USER_PLACES(
        {"XDG_CONFIG_HOME", ".config", "opencode/{config.json,opencode.json,opencode.jsonc}"},
        {NULL, ".opencode", "opencode.{json,jsonc}"},
        {"OPENCODE_CONFIG_DIR", NULL, "opencode.{json,jsonc}"}, {"OPENCODE_CONFIG", NULL, ""}),
    .project_files = NAMES("opencode.json", "opencode.jsonc"),
    .merges_entries = true,
    .user_entry = {.file = "opencode/opencode.json",
                   .skeleton = "{\"$schema\": \"https://opencode.ai/config.json\"}",
                   .switch_key = "enabled",
                   .reference = "{env:%s}",
                   .environment = PASSES_ALL},
    .dialect =
        {
            .file_names = NAMES("/opencode.json", "/opencode.jsonc"),
            .places = NAMES("mcp", "mcp/servers"),
            OPENCODE_DIALECT,
            .recognises = recognises,
        },
    .format =
        {
            .file_name = "opencode.json",
            /* Without this, OpenCode opens the file for writing to add it. */
            .schema = "https://opencode.ai/config.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .filters_by_rules = true,
            .finish = deny_tools,
            .print = print,
        },
    .launcher = {OPENCODE_LAUNCHER, .plan = plan},
    .starter = {.start_seconds = 30, .timeout_limits_start = true},
};

/* Kilo. */

static void kilo_plan(struct launch *launch)
{
    plan_with(launch, "KILO_CONFIG", "{,.opencode/,.kilocode/,.kilo/}{opencode,kilo}.{json,jsonc}");
    /* A shared daemon would keep the first session's servers for the next. */
    launch_set(launch, "KILO_NO_DAEMON", "1");
}

const struct client kilo_client = {
    .name = "kilo",
    .user_places = USER_PLACES(
        {"XDG_CONFIG_HOME", ".config", "kilo/kilo.{json,jsonc}"},
        {"XDG_CONFIG_HOME", ".config", "kilo/{config.json,opencode.{json,jsonc}}"},
        {NULL, ".", ".kilo{,code}/{kilo,opencode}.{json,jsonc}"},
        {"KILO_CONFIG_DIR", NULL, "{kilo,opencode}.{json,jsonc}"}, {"KILO_CONFIG", NULL, ""}),
    .user_entry = {.file = "kilo/kilo.json",
                   .switch_key = "enabled",
                   .reference = "{env:%s}",
                   .environment = PASSES_ALL},
    .dialect =
        {
            .file_names = NAMES("/kilo.json", "/kilo.jsonc"),
            .places = NAMES("mcp"),
            OPENCODE_DIALECT,
        },
    .format =
        {
            .file_name = "kilo.json",
            .schema = "https://app.kilo.ai/config.json",
            .ignores_cwd = true,
            .filters_by_rules = true,
            .finish = deny_tools,
            .print = print,
        },
    .launcher = {OPENCODE_LAUNCHER, .worktree_flags = NAMES("--worktree"), .plan = kilo_plan},
};
