#include "core/clients/opencode_family.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "core/clients/launch.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/parse/document.h"

const struct dialect_key opencode_keys[] = {
    {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS},
    {"timeout/execution", ROLE_TIMEOUT, UNIT_MILLISECONDS},
    {"timeout/request", ROLE_TIMEOUT, UNIT_MILLISECONDS},
    {"timeout/startup", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS},
    {"oauth/clientId", ROLE_CLIENT_ID},
    {"oauth/clientSecret", ROLE_CLIENT_SECRET},
    {"oauth/scope", ROLE_SCOPES, UNIT_SPACED},
    {"oauth/callbackPort", ROLE_CALLBACK_PORT},
    {"oauth/redirectUri", ROLE_REDIRECT_URI},
    {NULL},
};

const char *const opencode_commands[] = {
    "acp",    "agent",  "attach", "config", "db",    "debug",   "export", "github", "import", "mcp",
    "models", "plugin", "pr",     "run",    "serve", "session", "stats",  "web",    NULL};

static const char *as_tool_character(struct text text, size_t index)
{
    return text_span((struct text){text.data + index, 1}, ASCII_WORD "-*?") ? NULL : "_";
}

const char *opencode_tool_prefix(struct text name)
{
    return format("%s_", text_string(text_escaped(name, as_tool_character)));
}

/* What the rules so far say about one server's tools. The last rule that matches wins. */
struct verdict {
    const char *prefix; /* of its tools' names */
    bool denies_all;
    json_t *exceptions; /* tool -> true */
};

static void apply_rule(struct verdict *verdict, struct text pattern, bool denies)
{
    const char *any_tool = format("%s\x01", verdict->prefix);
    if (fnmatch(text_label(pattern), any_tool, FNM_NOESCAPE) == 0 && text_ends_with(pattern, "*"))
        *verdict = (struct verdict){verdict->prefix, denies, json_object()};
    else if (!text_skip(&pattern, verdict->prefix))
        return;
    else if (denies != verdict->denies_all)
        json_put(verdict->exceptions, pattern, json_true());
    else
        json_object_deln(verdict->exceptions, pattern.data, pattern.size);
}

void opencode_apply_rules(const struct source_reader *reader, struct entry_draft *draft)
{
    const struct node *root = reader->source->root;
    struct verdict verdict = {opencode_tool_prefix(draft->entry.name), false, json_object()};
    FOR_EACH_MEMBER(rule, node_get(root, "tools"))
        apply_rule(&verdict, rule->key, text_is(node_text(rule->value), "false"));
    FOR_EACH_MEMBER(rule, node_get(root, "permission"))
        apply_rule(&verdict, rule->key, text_is(node_text(rule->value), "deny"));
    FOR_EACH_MEMBER(rule, node_get(root, "permissions"))
        apply_rule(&verdict, node_text(node_get(rule->value, "action")),
                   text_is(node_text(node_get(rule->value, "effect")), "deny"));

    json_t *tools = json_array();
    for (void *at = json_object_iter(verdict.exceptions); at;
         at = json_object_iter_next(verdict.exceptions, at))
        json_array_append(tools, json_from_text(table_key(at)));
    if (verdict.denies_all && json_array_size(tools) > 0)
        draft->entry.only_tools = tools;
    else
        draft->entry.without_tools = verdict.denies_all ? json_pack("[s]", "*") : tools;
}

/* Only ever false: true would also mean "allow without asking", so there is no include list. */
static void switch_off_tools(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    for (size_t i = 0; i < json_array_size(server->without_tools); i++) {
        const char *tool = format("%s_%s", text_string(translation->name),
                                  json_string_value(json_array_get(server->without_tools, i)));
        json_put(json_member_or_new(translation->file, "tools", json_object),
                 text_escaped(text_of(tool), as_tool_character), json_false());
    }
}

json_t *opencode_translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    json_t *entry = json_pack("{ss}", "type", server->url ? "remote" : "local");
    entry_set(entry, "command", server->command ? server_argv(server) : NULL);
    entry_set(entry, "environment", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "headers", server->headers);
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    switch_off_tools(translation);
    return entry;
}

/* It replaces these in the raw text, before parsing. In our JSON they are always in a string. */
static const char *escape(struct text text, size_t index)
{
    const struct text rest = text_after(text, index);
    const bool is_placeholder = rest.data[0] == '{' && (text_starts_with(rest, "{env:") ||
                                                        text_starts_with(rest, "{file:"));
    return is_placeholder ? "\\u007b" : NULL;
}

int opencode_print(const char *schema, json_t *file, struct text *printed)
{
    /* Without $schema it opens the file for writing, to add that. */
    json_t *whole = json_pack("{ss}", "$schema", schema);
    json_object_update(whole, file);
    struct text text;
    if (json_print(whole, 0, &text) < 0)
        return -EFBIG;
    text = text_escaped(text, escape);
    if (text.size > LIMIT_OUTPUT_BYTES)
        return -EFBIG;
    *printed = text;
    return 0;
}

/*
 * OpenCode merges all of its configs key by key, and $OPENCODE_CONFIG_CONTENT last. That carries
 * what must have the last word: switches for others' servers, and our rules that deny tools.
 */

struct others {
    json_t *servers;    /* name -> the last file that has it */
    json_t *repository; /* those of them that a repository's file has */
    bool may_hide_names;
};

static const char *variable(const struct launch *launch, const char *suffix)
{
    struct buffer name = {0};
    for (const char *at = launch->client->launcher.program; *at; at++)
        buffer_add_char(&name, (char)toupper(*at));
    return format("%s_%s", name.data, suffix);
}

/* A run inside another must not take the outer one's values for the user's own. */
static const char *users_value(struct launch *launch, const char *suffix)
{
    const char *name = variable(launch, suffix);
    const char *saved_as = format("MCPCONF_OWN_%s", name);
    const char *value = environment_get(launch->environment, text_of(saved_as));
    value = value ? value : environment_get(launch->environment, text_of(name));
    launch_set(launch, saved_as, value ? value : "");
    return value && value[0] ? value : NULL;
}

/* Placeholders are replaced in the raw text: one in a key or across quotes reshapes the file. */
static bool may_hide_names(json_t *config)
{
    const char *key;
    json_t *value;
    json_object_foreach(config, key, value)
        if (strchr(key, '{') || may_hide_names(value))
            return true;
    for (size_t i = 0; i < json_array_size(config); i++)
        if (may_hide_names(json_array_get(config, i)))
            return true;
    const char *last = json_is_string(config) ? strrchr(json_string_value(config), '{') : NULL;
    return last &&
           (text_starts_with(text_of(last), "{env:") ||
            text_starts_with(text_of(last), "{file:")) &&
           !strchr(last, '}');
}

static void add_config(struct others *others, json_t *config, const char *path, bool is_repositorys)
{
    others->may_hide_names |= is_repositorys && (json_is_null(config) || may_hide_names(config));
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(config, "mcp"), name, entry) {
        /* The user's own switch for one of our servers is meant to be merged. */
        if (!is_repositorys && json_object_size(entry) == 1 && json_object_get(entry, "enabled"))
            continue;
        json_object_set(others->servers, name, json_from_label(path));
        if (is_repositorys)
            json_object_set(others->repository, name, json_true());
    }
}

static void read_folder(struct launch *launch, const char *folder, bool is_repositorys,
                        struct others *others)
{
    const char *program = launch->client->launcher.program;
    for (const char *const *stem =
             NAMES("opencode", strcmp(program, "opencode") == 0 ? NULL : program);
         *stem; stem++)
        for (const char *const *suffix = NAMES("json", "jsonc"); *suffix; suffix++) {
            const char *path = format("%s/%s.%s", folder, *stem, *suffix);
            add_config(others, launch_read(launch, path), path, is_repositorys);
        }
}

static struct others read_others(struct launch *launch, const char *own_file)
{
    struct others others = {json_object(), json_object()};
    const char *program = launch->client->launcher.program;
    const char *home = launch_folder(launch, NULL, ".");
    const char *global = path_join(launch_folder(launch, "XDG_CONFIG_HOME", ".config"), program);
    for (const char *const *path = NAMES(path_join(global, "config.json"), own_file); *path; path++)
        add_config(&others, launch_read(launch, path_from(launch->directory, *path)), *path, false);
    read_folder(launch, global, false, &others);
    read_folder(launch,
                launch_folder(launch, variable(launch, "CONFIG_DIR"), format(".%s", program)),
                false, &others);
    read_folder(launch, format("%s/.%s", home, program), false, &others);
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    for (size_t i = folders.count; i-- > 0;) {
        const bool is_repositorys = strcmp(folders.items[i], home) != 0;
        read_folder(launch, folders.items[i], is_repositorys, &others);
        for (const char *const *inner = NAMES("opencode", "kilocode", program); *inner; inner++)
            read_folder(launch, format("%s/.%s", folders.items[i], *inner), is_repositorys,
                        &others);
    }
    return others;
}

static void move_rules(struct launch *launch, const char *name, const char *new_name)
{
    json_t *rules = json_object_get(launch->file, "tools");
    json_t *before = json_copy(rules);
    for (void *at = json_object_iter(before); at; at = json_object_iter_next(before, at)) {
        struct text tool = table_key(at);
        if (text_skip(&tool, opencode_tool_prefix(text_of(name))))
            json_object_set(rules,
                            format("%s%s", opencode_tool_prefix(text_of(new_name)), tool.data),
                            json_false());
    }
}

/* A string that may not be in the environment, or would be expanded there, comes from a file. */
static json_t *by_reference(struct launch *launch, json_t *value, bool is_secret)
{
    if (json_is_string(value) && (is_secret || strchr(json_string_value(value), '{'))) {
        const char *name = format("value-%zu", launch->plan.files.count);
        return json_from_label(
            format("{file:%s}", launch_add_file(launch, name, json_text(value))));
    }
    json_t *copy = json_copy(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set(copy, i, by_reference(launch, json_array_get(value, i), is_secret));
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
        json_object_set(copy, key,
                        by_reference(launch, member, is_secret && strcmp(key, "type") != 0));
    return copy;
}

static void settle_server(struct launch *launch, const char *name, const struct others *others,
                          bool has_own_file, json_t *last_word)
{
    const char *path = json_member_string(others->servers, name);
    const bool is_same = path && launch_comes_from(launch, name, path);
    if (others->may_hide_names || (path && !is_same)) {
        const char *old_name = name;
        name = launch_rename(launch, name, others->may_hide_names ? json_null() : others->servers);
        move_rules(launch, old_name, name);
        json_object_set(last_word, old_name, json_pack("{sb}", "enabled", false));
        if (path && !is_same)
            launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s is switched off",
                          old_name, name, path);
    }
    if (is_same || has_own_file) {
        json_t *entry = by_reference(launch, json_object_get(launch_servers(launch), name),
                                     launch_exposes(launch, name));
        json_object_set(entry, "enabled", json_true());
        json_object_set(last_word, name, entry);
    }
}

static json_t *users_content(struct launch *launch)
{
    const char *own = users_value(launch, "CONFIG_CONTENT");
    const struct node *root = NULL;
    if (own && document_parse(".json", text_of(own), &root, &(struct fault){0}) < 0)
        launch_remark(launch, "%s cannot be read, and is left out",
                      variable(launch, "CONFIG_CONTENT"));
    return node_is(root, NODE_MAP) ? node_to_json(root, NULL, NULL) : json_object();
}

/* The last rule that matches wins, and rules under "tools" come before all under "permission". */
static void deny_tools(struct launch *launch, json_t *content)
{
    const char *tool;
    json_t *is_on;
    json_object_foreach(json_object_get(launch->file, "tools"), tool, is_on) {
        json_t *for_all = json_object_get(content, "permission");
        if (json_is_string(for_all))
            json_object_set(content, "permission", json_pack("{sO}", "*", for_all));
        json_object_set(json_member_or_new(content, "permission", json_object), tool,
                        json_string("deny"));
        launch->mounted_file = NULL;
    }
    /* A rule that is under both would keep its early place. */
    json_object_del(launch->file, "tools");
}

void opencode_plan(struct launch *launch)
{
    const char *own_file = users_value(launch, "CONFIG");
    json_t *content = users_content(launch);
    struct others others = read_others(launch, own_file);
    add_config(&others, content, variable(launch, "CONFIG_CONTENT"), false);

    json_t *last_word = json_member_or_new(content, "mcp", json_object);
    const char *name;
    json_t *entry;
    json_object_foreach(others.repository, name, entry)
        json_object_set(last_word, name, json_pack("{sb}", "enabled", false));
    json_t *ours = json_copy(launch_servers(launch));
    json_object_foreach(ours, name, entry)
        settle_server(launch, name, &others, own_file != NULL, last_word);
    deny_tools(launch, content);
    launch_set(launch, variable(launch, "CONFIG"), own_file ? own_file : launch_config(launch));
    launch_set(launch, variable(launch, "CONFIG_CONTENT"), json_line(content));
}
