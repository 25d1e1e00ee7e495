#include "core/clients/exec_call.h"

#include "core/base/path.h"
#include "core/clients/launch.h"

static void add_words(string_list *argv, const struct node *words)
{
    if (node_is(words, NODE_STRING))
        string_list_add(argv, text_string(words->text));
    if (node_is(words, NODE_LIST))
        FOR_EACH(word, &words->members)
            string_list_add(argv, text_string(node_text(word->value)));
}

bool exec_call_of(const string_list *argv, struct exec_call *call)
{
    *call = (struct exec_call){0};
    if (argv->count < 3 || strcmp(argv->items[1], "exec") != 0)
        return false;
    /* The program may be installed under any name, but only ours is called as `exec --for`. */
    const bool is_linked = argv->count > 4 && strcmp(argv->items[2], "--for") == 0;
    if (!is_linked && !text_is(path_basename(argv->items[0]), "mcpconf"))
        return false;
    string_list rest = *argv;
    call->program = argv->items[0];
    call->client = argv_take(&rest, NAMES("--for"));
    call->profile = argv_take(&rest, NAMES("--profile"));
    bool flags_have_ended = false;
    for (size_t i = 2; i < rest.count; i++) {
        const char *word = rest.items[i];
        if (flags_have_ended || word[0] != '-') {
            call->server = word;
        } else if (strings_equal(word, "--")) {
            flags_have_ended = true;
        } else {
            call->has_other_flags = true;
            i += !strchr(word, '=') && !strings_equal(word, "--no-env"); /* past the flag's value */
        }
    }
    return call->server != NULL;
}

bool exec_call_in(const struct node *entry, struct exec_call *call)
{
    /* Some clients keep the command in a map of its own, or under another name. */
    const struct node *holder = node_get(entry, "command");
    holder = node_is(holder, NODE_MAP) ? holder : node_get(entry, "transport");
    holder = node_is(holder, NODE_MAP) ? holder : entry;
    const struct node *command = NULL;
    for (const char *const *key = NAMES("command", "cmd", "path"); *key && !command; key++)
        command = node_get(holder, *key);
    /* Every entry of every source comes by here, so the usual one must cost no memory. */
    if (!node_lists(command, text_of("exec")) &&
        !node_lists(node_get(holder, "args"), text_of("exec")))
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
