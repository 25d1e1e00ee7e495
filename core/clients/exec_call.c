#include "core/clients/exec_call.h"

#include "core/base/path.h"

/* Some clients keep the command in a map of its own. */
static const struct node *holder_of_command(const struct node *entry)
{
    for (const char *const *key = NAMES("command", "transport"); *key; key++)
        if (node_is(node_get(entry, *key), NODE_MAP))
            return node_get(entry, *key);
    return entry;
}

/* It is a string, or a list with the arguments too. */
static const struct node *command_in(const struct node *holder)
{
    for (const char *const *key = NAMES("command", "cmd", "path"); *key; key++)
        if (node_get(holder, *key))
            return node_get(holder, *key);
    return NULL;
}

static void add_words(string_list *argv, const struct node *words)
{
    if (node_is(words, NODE_STRING))
        string_list_add(argv, text_string(words->text));
    if (node_is(words, NODE_LIST))
        FOR_EACH(word, &words->members)
            string_list_add(argv, text_string(node_text(word->value)));
}

/* Returns the index of the last word that the flag takes. */
static size_t take_flag(const string_list *argv, size_t index, struct exec_call *call)
{
    struct text rest = text_of(argv->items[index]);
    const bool is_joined = text_contains(rest, "=");
    const char *name = text_string(text_take_until(&rest, '='));
    const bool takes_next = !is_joined && index + 1 < argv->count &&
                            !is_one_of(name, NAMES("--no-env", "--client-filters"));
    const char *value = takes_next ? argv->items[++index] : text_string(rest);
    if (strcmp(name, "--for") == 0)
        call->client = value;
    else if (strcmp(name, "--profile") == 0)
        call->profile = value;
    else
        call->has_other_flags = true;
    return index;
}

bool exec_call_of(const string_list *argv, struct exec_call *call)
{
    *call = (struct exec_call){0};
    if (argv->count < 3 || !text_is(path_basename(argv->items[0]), "mcpconf") ||
        strcmp(argv->items[1], "exec") != 0)
        return false;
    call->program = argv->items[0];
    bool flags_have_ended = false;
    for (size_t i = 2; i < argv->count; i++) {
        const char *word = argv->items[i];
        if (flags_have_ended || word[0] != '-')
            call->server = word;
        else if (strcmp(word, "--") == 0)
            flags_have_ended = true;
        else
            i = take_flag(argv, i, call);
    }
    return call->server != NULL;
}

bool exec_call_in(const struct node *entry, struct exec_call *call)
{
    const struct node *holder = holder_of_command(entry);
    const struct node *command = command_in(holder);
    /* Every entry of every source comes by here, so the usual one must cost no memory. */
    if (!node_is(command, NODE_LIST) && !text_ends_with(node_text(command), "mcpconf"))
        return false;
    string_list argv = {0};
    add_words(&argv, command);
    add_words(&argv, node_get(holder, "args"));
    return exec_call_of(&argv, call);
}

bool exec_call_is_plain(const struct exec_call *call)
{
    return !call->has_other_flags && (call->client || !call->profile);
}
