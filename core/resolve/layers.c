#include "core/resolve/layers.h"

#include "core/base/spelling.h"
#include "core/clients/exec_call.h"
#include "core/clients/known_clients.h"

/* Shaping checks an entry's types. Where text is wanted, a number or a boolean becomes text. */

struct shaper {
    const struct node *entry;
    struct node *shaped;
    struct fault fault; /* the first that was found */
};

static void fail(struct shaper *shaper, unsigned line, const char *cause, const char *cure)
{
    if (!shaper->fault.cause)
        shaper->fault = (struct fault){cause, cure, line};
}

static const struct node *as_string(const struct node *scalar)
{
    return scalar->kind == NODE_STRING ? scalar : node_new(NODE_STRING, scalar->line, scalar->text);
}

static void append_words(struct shaper *shaper, const char *key, size_t first, struct node *words)
{
    const struct node *list = node_given(shaper->entry, key);
    if (list && list->kind != NODE_LIST)
        fail(shaper, list->line, format("\"%s\" is not a list", key),
             "write one item for each argument, as in [\"--port\", \"8080\"]");
    for (size_t i = first; list && i < list->members.count && !shaper->fault.cause; i++) {
        const struct node *word = list->members.items[i].value;
        if (word->kind == NODE_NULL || node_is_container(word))
            fail(shaper, word->line, format("%s[%zu] is not text", key, i), "put it in quotes");
        node_add(words, (struct member){text_of(""), word->line, as_string(word)});
    }
}

/* OpenCode has the arguments in the command's list. They come before any under `args`. */
static void add_args(struct shaper *shaper)
{
    struct node *words = node_new(NODE_LIST, shaper->entry->line, text_of(""));
    if (node_is(node_given(shaper->entry, "command"), NODE_LIST))
        append_words(shaper, "command", 1, words);
    append_words(shaper, "args", 0, words);
    if (node_given(shaper->entry, "args") || words->members.count > 0)
        map_put(shaper->shaped, text_of("args"), words);
}

static void add_string_map(struct shaper *shaper, const char *key, const struct node *map)
{
    if (map->kind != NODE_MAP)
        fail(shaper, map->line, format("\"%s\" is not a map of names to values", key),
             "write it as {\"NAME\": \"value\"}; in YAML, as NAME: value, with the space");
    struct node *strings = node_new(NODE_MAP, map->line, text_of(""));
    FOR_EACH(member, &map->members)
        if (node_is_container(member->value) && !shaper->fault.cause)
            fail(shaper, member->line, format("%s.%s is not text", key, text_label(member->key)),
                 "put it in quotes");
        else if (member->value->kind != NODE_NULL)
            node_add(strings, (struct member){member->key, member->line, as_string(member->value)});
    map_put(shaper->shaped, text_of(key), strings);
}

static void add_target(struct shaper *shaper, const char *key, const struct node *value)
{
    if (value->kind != NODE_STRING)
        fail(shaper, value->line, format("\"%s\" is not text", key), "put it in quotes");
    else if (text_trim(value->text).size > 0)
        map_put(shaper->shaped, text_of(key), value);
}

/* A command may be a list, whose first word is the program. */
static void add_command(struct shaper *shaper, const struct node *command)
{
    if (command->kind != NODE_LIST) {
        add_target(shaper, "command", command);
    } else if (command->members.count > 0) {
        add_target(shaper, "command", command->members.items[0].value);
        if (!node_given(shaper->entry, "args"))
            add_args(shaper);
    }
}

/*
 * Gemini CLI's httpUrl stands for both a url and a type. OpenCode's types, "local" and "remote",
 * are dropped, since the command or the url says as much.
 */
static void add_member(struct shaper *shaper, const struct member *member)
{
    const struct node *entry = shaper->entry, *value = member->value;
    const struct text key = member->key;
    if (value->kind == NODE_NULL &&
        is_one_of(text_label(key), NAMES("command", "args", "url", "httpUrl", "env", "environment",
                                         "headers", "type")))
        return;
    if ((text_is(key, "url") || text_is(key, "type")) && node_given(entry, "httpUrl"))
        return;
    if (text_is(key, "command"))
        add_command(shaper, value);
    else if (text_is(key, "args"))
        add_args(shaper);
    else if (text_is(key, "httpUrl") || text_is(key, "url"))
        add_target(shaper, "url", value);
    else if (text_is(key, "headers"))
        add_string_map(shaper, "headers", value);
    else if (text_is(key, "env") || (text_is(key, "environment") && !node_given(entry, "env") &&
                                     (value->kind == NODE_MAP || !node_given(entry, "url"))))
        add_string_map(shaper, "env", value);
    else if (!text_is(key, "type") ||
             !(text_is(value->text, "local") || text_is(value->text, "remote")))
        node_add(shaper->shaped, *member);
}

static const char *cure_for_no_target(const struct node *entry)
{
    FOR_EACH(member, &entry->members) {
        const struct text key = text_trim(member->key);
        const bool means_url =
            patterns_match(NAMES("ur[li]", "baseUrl", "serverUrl", "endpoint"), key);
        if ((means_url || patterns_match(NAMES("command", "commands", "comand", "cmd"), key)) &&
            !text_is(member->key, "command") && !text_is(member->key, "url"))
            return format("rename \"%s\" to \"%s\"", text_label(member->key),
                          means_url ? "url" : "command");
    }
    return "give it a \"command\" to start, or a \"url\" to connect to";
}

bool shape_normalise(const struct node *entry, enum shape shape, const struct node **shaped,
                     struct fault *fault)
{
    struct shaper shaper = {entry, node_new(NODE_MAP, entry->line, text_of(""))};
    if (entry->kind != NODE_MAP)
        fail(&shaper, 0, "the entry is not a map",
             "give it a \"command\" or a \"url\"; in YAML, indent those under its name");
    FOR_EACH(member, &entry->members)
        add_member(&shaper, member);
    if (shape == SHAPE_WHOLE && !node_get(shaper.shaped, "command") &&
        !node_get(shaper.shaped, "url"))
        fail(&shaper, 0, "it has neither a command nor a url", cure_for_no_target(entry));
    if (node_given(entry, "httpUrl"))
        map_put_text(shaper.shaped, "type", "http");
    *fault = shaper.fault;
    if (!fault->cause)
        *shaped = shaper.shaped;
    return !fault->cause;
}

/* Laying entries over each other. */

const struct entry *entry_deciding_switch(const struct entry *entry)
{
    const struct entry *last = NULL;
    for (; entry; entry = entry->change)
        if (entry->is_off || node_get(entry->node, "enabled") || node_get(entry->node, "disabled"))
            last = entry;
    return last;
}

static bool may_change(const struct source *source, const struct dialect_key *keys, struct text key)
{
    for (; keys && keys->path; keys++) {
        struct text path = text_of(keys->path);
        const struct role_traits *traits = role_traits(keys->role);
        if ((traits->is_changeable || (traits->is_users_choice && !source->is_project)) &&
            text_equals(text_take_until(&path, '/'), key))
            return true;
    }
    return false;
}

/*
 * Whether the entry only changes an earlier server of its name. Any key that a change cannot have
 * may be a misspelt "command", and then the earlier server is not what is meant.
 */
static bool is_change(const struct entry *entry)
{
    if (entry->node->kind != NODE_MAP || entry->node->members.count == 0)
        return false;
    const struct dialect *dialect = entry->dialect;
    FOR_EACH(member, &entry->node->members)
        if (!may_change(entry->source, dialect->keys, member->key) &&
            !may_change(entry->source, portable_dialect.keys, member->key) &&
            !text_is(member->key, "environment") &&
            !is_one_of(text_label(member->key), dialect->own_keys))
            return false;
    return true;
}

/* A rule holds for every profile, so it may well name a server that this one lacks. */
static void report_if_misspelt(const struct table *by_name, const struct entry *entry,
                               struct findings *findings)
{
    for (void *at = table_first(by_name); at; at = table_next(by_name, at))
        if (is_one_typo_away(entry->name, table_key(at))) {
            entry_report(
                findings, entry, 0, FINDING_NEAR_KEY,
                format("there is no such server; did you mean \"%s\"?", text_label(table_key(at))),
                "correct the name in this rule");
            return;
        }
}

/*
 * Whether the entry only calls `mcpconf exec` for a server. As a source's entry it would hide that
 * very server, and then start itself without end.
 */
static bool is_ours(const struct entry *entry, struct findings *findings)
{
    struct exec_call call;
    if (!exec_call_in(entry->node, &call) ||
        !(call.client || (text_is(entry->name, call.server) &&
                          (exec_call_is_plain(&call) || entry->source->is_project))))
        return false;
    /* Hermes's own file is a source too, and once it is linked it has one for each server. */
    if (!call.client || entry->source->is_project)
        entry_report(findings, entry, 0, FINDING_LINKED_ENTRY,
                     "passed over: it only calls mcpconf exec",
                     "the server that it calls belongs in mcpconf.yaml");
    return true;
}

static json_t *command_line_of(const struct entry *entry)
{
    json_t *keys = node_to_json(entry->node, NULL, NULL);
    json_t *command = json_object_get(keys, "command");
    json_t *words = json_is_array(command) ? command : json_pack("[O]", command);
    json_array_extend(words, json_object_get(keys, "args"));
    return words;
}

/*
 * OpenCode and Codex merge a repository's entry into the user's. So one that repeats the command,
 * and has no variables of its own, means the user's server with its token. This reduces such an
 * entry to a change, and returns whether it was one.
 */
static bool reduce_repetition(const struct entry *earlier, struct entry *entry)
{
    const struct client *client = client_of_dialect(entry->dialect);
    if (!entry->source->is_project || !client || !client->merges_entries ||
        node_get(entry->node, key_name(entry->dialect, ROLE_ENV)) ||
        !json_equal(command_line_of(earlier), command_line_of(entry)))
        return false;
    struct node *rest = map_copy(entry->node);
    for (const char *const *key = NAMES("type", "command", "args"); *key; key++)
        map_take(rest, *key);
    struct entry reduced = *entry;
    reduced.node = rest;
    if (rest->members.count > 0 && !is_change(&reduced))
        return false;
    *entry = reduced;
    return true;
}

static void lay_over(struct table *by_name, struct entry *entry, struct findings *findings)
{
    struct entry *last = table_get(by_name, entry->name);
    if (last && (is_change(entry) || reduce_repetition(last, entry))) {
        while (last->change)
            last = (struct entry *)last->change;
        last->change = entry;
    } else if (last || !entry->source->is_switches) {
        table_put(by_name, entry->name, entry);
    } else {
        report_if_misspelt(by_name, entry, findings);
    }
}

/* Sets the entry's status. One that is switched off is not shaped, so its slips go unreported. */
static void judge(struct entry *entry, enum shape shape, struct findings *findings)
{
    const struct entry *decider = entry_deciding_switch(entry);
    if (decider && entry_is_switched_off(decider))
        entry->status = SERVER_DISABLED;
    for (struct entry *layer = entry; layer && entry->status == SERVER_SERVED;
         layer = (struct entry *)layer->change) {
        struct fault fault;
        if (entry_check(layer, findings, &fault) &&
            shape_normalise(layer->node, layer == entry ? shape : SHAPE_CHANGE, &layer->node,
                            &fault))
            continue;
        entry->status = SERVER_MALFORMED;
        entry_report(findings, layer, fault.line, FINDING_MALFORMED_SERVER,
                     format("left out: %s", fault.cause), fault.cure);
    }
}

entry_list entries_collect(const source_list *sources, const struct workspace *workspace,
                           struct files *files, struct findings *findings)
{
    struct table by_name = {0};
    FOR_EACH(source, sources) {
        struct source_reader reader = {source, NULL, workspace, files, findings};
        find_entries(&reader);
        FOR_EACH(entry, &reader.entries)
            if (!is_ours(*entry, findings))
                lay_over(&by_name, *entry, findings);
    }

    entry_list entries = {0};
    for (void *at = table_first(&by_name); at; at = table_next(&by_name, at)) {
        struct entry *entry = table_value(at);
        judge(entry, SHAPE_WHOLE, findings);
        *VECTOR_ADD(&entries) = entry;
    }
    return entries;
}

entry_list entries_of_source(const struct source *source, const char *workspace,
                             struct files *files)
{
    struct findings findings = {.unlisted = 0};
    struct source_reader reader = {source, NULL, &(struct workspace){workspace}, files, &findings};
    find_entries(&reader);
    FOR_EACH(entry, &reader.entries)
        judge(*entry, is_change(*entry) ? SHAPE_CHANGE : SHAPE_WHOLE, &findings);
    return reader.entries;
}
