#include "core/clients/opencode_family.h"

#include <errno.h>
#include <fnmatch.h>

#include "core/base/json.h"
#include "core/base/limits.h"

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
