#include "core/resolve/shape.h"

struct shaper {
    const struct node *entry;
    struct node *shaped;
    struct fault *fault;
};

static bool fail(const struct shaper *shaper, unsigned line, const char *cause, const char *cure)
{
    *shaper->fault = (struct fault){cause, cure, line};
    return false;
}

static void add(const struct shaper *shaper, const char *key, const struct node *value)
{
    node_add(shaper->shaped, (struct member){text_of(key), value->line, value});
}

/* NULL for a null too: in YAML that is a key with nothing after it. */
static const struct node *given(const struct node *entry, const char *key)
{
    const struct node *value = node_get(entry, key);
    return node_is(value, NODE_NULL) ? NULL : value;
}

static const struct node *as_string(const struct node *scalar)
{
    return scalar->kind == NODE_STRING ? scalar : node_new(NODE_STRING, scalar->line, scalar->text);
}

static bool append_words(const struct shaper *shaper, const char *key, const struct node *list,
                         size_t first, struct node *words)
{
    if (list->kind != NODE_LIST)
        return fail(shaper, list->line, format("\"%s\" is not a list", key),
                    "write one item for each argument, as in [\"--port\", \"8080\"]");
    for (size_t i = first; i < list->members.count; i++) {
        const struct node *word = list->members.items[i].value;
        if (word->kind == NODE_NULL || node_is_container(word))
            return fail(shaper, word->line, format("%s[%zu] is not text", key, i),
                        "put it in quotes");
        node_add(words, (struct member){text_of(""), word->line, as_string(word)});
    }
    return true;
}

/* The tail of OpenCode's command list, then any args. */
static bool add_args(const struct shaper *shaper)
{
    const struct node *command = given(shaper->entry, "command");
    const struct node *args = given(shaper->entry, "args");
    struct node *words = node_new(NODE_LIST, shaper->entry->line, text_of(""));
    if ((node_is(command, NODE_LIST) && !append_words(shaper, "command", command, 1, words)) ||
        (args && !append_words(shaper, "args", args, 0, words)))
        return false;
    if (args || words->members.count > 0)
        add(shaper, "args", words);
    return true;
}

static bool add_string_map(const struct shaper *shaper, const char *key, const struct node *map)
{
    if (map->kind != NODE_MAP)
        return fail(shaper, map->line, format("\"%s\" is not a map of names to values", key),
                    "write it as {\"NAME\": \"value\"}; in YAML, as NAME: value, with the space");
    struct node *strings = node_new(NODE_MAP, map->line, text_of(""));
    FOR_EACH(member, &map->members) {
        if (node_is_container(member->value))
            return fail(shaper, member->line,
                        format("%s.%s is not text", key, text_label(member->key)),
                        "put it in quotes");
        if (member->value->kind != NODE_NULL)
            node_add(strings, (struct member){member->key, member->line, as_string(member->value)});
    }
    add(shaper, key, strings);
    return true;
}

static bool add_target(const struct shaper *shaper, const char *key, const struct node *value)
{
    if (value->kind != NODE_STRING)
        return fail(shaper, value->line, format("\"%s\" is not text", key), "put it in quotes");
    if (text_trim(value->text).size > 0)
        add(shaper, key, value);
    return true;
}

static bool add_command(const struct shaper *shaper, const struct node *command)
{
    if (command->kind != NODE_LIST)
        return add_target(shaper, "command", command);
    if (command->members.count == 0)
        return true;
    return add_target(shaper, "command", command->members.items[0].value) &&
           (given(shaper->entry, "args") || add_args(shaper));
}

static bool add_member(const struct shaper *shaper, const struct member *member)
{
    const struct text key = member->key;
    const struct node *value = member->value;
    static const char *const shaped_keys[] = {"command",     "args",    "url",  "httpUrl", "env",
                                              "environment", "headers", "type", NULL};
    if (key.size != strlen(text_label(key)) || !is_one_of(text_label(key), shaped_keys)) {
        node_add(shaper->shaped, *member);
        return true;
    }
    if (value->kind == NODE_NULL)
        return true;
    if (text_is(key, "command"))
        return add_command(shaper, value);
    if (text_is(key, "args"))
        return add_args(shaper);
    if (text_is(key, "httpUrl") || (text_is(key, "url") && !given(shaper->entry, "httpUrl")))
        return add_target(shaper, "url", value);
    if (text_is(key, "headers"))
        return add_string_map(shaper, "headers", value);
    if (text_is(key, "env") || (text_is(key, "environment") && !given(shaper->entry, "env") &&
                                (value->kind == NODE_MAP || !given(shaper->entry, "url"))))
        return add_string_map(shaper, "env", value);
    const bool is_implied = text_is(value->text, "local") || text_is(value->text, "remote") ||
                            given(shaper->entry, "httpUrl");
    if (text_is(key, "environment") || (text_is(key, "type") && !is_implied))
        node_add(shaper->shaped, *member);
    return true;
}

static const char *cure_for_no_target(const struct node *entry)
{
    static const char *const slips[] = {"command", "cmd",     "comand",    "commands", "url",
                                        "uri",     "baseUrl", "serverUrl", "endpoint"};
    FOR_EACH(member, &entry->members)
        for (size_t i = 0; i < COUNT_OF(slips); i++)
            if (text_is_any_case(text_trim(member->key), slips[i]) &&
                !text_is(member->key, "command") && !text_is(member->key, "url"))
                return format("rename \"%s\" to \"%s\"", text_label(member->key),
                              slips[i][0] == 'c' ? "command" : "url");
    return "give it a \"command\" to start, or a \"url\" to connect to";
}

bool shape_normalise(const struct node *entry, enum shape shape, const struct node **shaped,
                     struct fault *fault)
{
    const struct shaper shaper = {entry, node_new(NODE_MAP, entry->line, text_of("")), fault};
    if (entry->kind != NODE_MAP)
        return fail(&shaper, 0, "the entry is not a map",
                    "give it a \"command\" or a \"url\"; in YAML, indent those under its name");
    FOR_EACH(member, &entry->members)
        if (!add_member(&shaper, member))
            return false;
    if (shape == SHAPE_WHOLE && !node_get(shaper.shaped, "command") &&
        !node_get(shaper.shaped, "url"))
        return fail(&shaper, 0, "it has neither a command nor a url", cure_for_no_target(entry));
    if (given(entry, "httpUrl"))
        add(&shaper, "type", node_new(NODE_STRING, entry->line, text_of("http")));
    *shaped = shaper.shaped;
    return true;
}
