#include "cli/commands/command_table.h"

// clang-format off
#define EACH_COMMAND(row) \
    row(status) \
    row(setup) \
    row(import) \
    row(check) \
    row(add) \
    row(add_json) \
    row(show) \
    row(set) \
    row(edit) \
    row(rename) \
    row(tools) \
    row(rm) \
    row(ls) \
    row(enable) \
    row(disable) \
    row(use) \
    row(profile_ls) \
    row(profile_rm) \
    row(secret_set) \
    row(secret_link) \
    row(secret_ls) \
    row(secret_cp) \
    row(secret_mv) \
    row(secret_rm) \
    row(secret_refresh) \
    row(login) \
    row(logout) \
    row(token) \
    row(run) \
    row(shims) \
    row(link) \
    row(eject) \
    row(exec) \
    row(explain) \
    row(render) \
    row(trust) \
    row(mount) \
    row(unmount) \
    row(session_set) \
    row(session_rm) \
    row(session_ls) \
    row(path) \
    row(hook_bash) \
    row(hook_zsh) \
    row(hook_fish) \
    row(hook_event) \
    row(log) \
    row(doctor) \
    row(hold) \
    row(hook_attach) \
    row(hook_complete)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
EACH_COMMAND(DECLARE_COMMAND)

#define POINT_TO_COMMAND(name) &name##_command,
const struct command *const commands[] = {EACH_COMMAND(POINT_TO_COMMAND) NULL};

const struct command *command_named(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

string_list command_names(const char *group)
{
    string_list words = {0};
    for (const struct command *const *command = commands; *command; command++) {
        struct text second = text_of((*command)->name);
        const struct text first = text_take_until(&second, ' ');
        const struct text word = group ? second : first;
        const bool is_listed = words.count > 0 && text_is(word, words.items[words.count - 1]);
        if (!(*command)->is_hidden && word.size > 0 && !is_listed &&
            (!group || text_is(first, group)))
            string_list_add(&words, text_string(word));
    }
    return words;
}

flag_list command_flags(const struct command *command, bool *wants_help)
{
    flag_list flags = flags_of(command->flags);
    struct flag *help = VECTOR_ADD(&flags);
    *help = (struct flag){"help", 'h'};
    help->on = wants_help;
    return flags;
}

struct typed_command {
    struct invocation invocation;
    string_list words;
};

static int run_typed(void *context)
{
    struct typed_command *typed = context;
    const struct command *command = command_named(typed->words.items[0]);
    const flag_list flags = flags_of(command->flags);
    typed->invocation.arguments = (string_list){0};
    die_unless(flags_parse(&flags, false, (int)typed->words.count, (char **)typed->words.items,
                           &typed->invocation));
    return (int)command->run(&typed->invocation);
}

bool command_call(const struct invocation *invocation, const char *const *words)
{
    return arena_run(run_typed, &(struct typed_command){*invocation, string_list_of(words)}) ==
           STATUS_OK;
}
