#include "cli/run/command.h"

#include <unistd.h>

#include "cli/shims.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"

static const char placeholder[] = "{mcp}";

bool command_needs_no_servers(const struct client *client, const string_list *argv)
{
    const struct launcher *launcher = &client->launcher;
    return (argv->count > 1 && is_one_of(argv->items[1], NAMES("--version", "-v", "-V", "--help",
                                                               "-h", "--update"))) ||
           argv_has_subcommand(argv, launcher->value_flags, launcher->serverless_subcommands);
}

const char *command_why_managed(const struct client *client)
{
    const struct launcher *launcher = &client->launcher;
    if (!launcher->managed_file || access(launcher->managed_file, F_OK) < 0)
        return NULL;
    return format("%s takes servers only from %s, so it runs without ours", launcher->program,
                  launcher->managed_file);
}

static const char *workspace_of(const struct invocation *invocation,
                                const struct launcher *launcher)
{
    const char *here = invocation->process.directory;
    const char *named = argv_value(&invocation->arguments, launcher->folder_flags);
    const string_list plain = argv_positional(&invocation->arguments, launcher->value_flags);
    if (!named && launcher->other_subcommands && plain.count > 0 &&
        !is_one_of(plain.items[0], launcher->other_subcommands))
        named = plain.items[0];
    const char *folder = named ? path_from(here, named) : here;
    return !named || files_is_folder(&(struct files){0}, folder) ? folder : here;
}

static void understand_client(const struct invocation *invocation, struct started_command *command)
{
    const struct launcher *launcher = &command->client->launcher;
    const string_list *argv = &command->argv;
    command->is_launched = launcher->plan && !command->has_placeholder &&
                           !command_needs_no_servers(command->client, argv);
    if (!strchr(command->program, '/')) {
        const char *real = find_real_client(command->program);
        /* A script that calls `run` with the client's full path does the launching itself. */
        command->is_launched &= real != NULL;
        command->program = real ? real : find_other_than_shim(command->program);
    }
    if (command->is_launched &&
        argv_has_subcommand(argv, launcher->value_flags, launcher->unconfigurable_subcommands)) {
        command->remark =
            format("`%s %s` cannot be given a config, so it runs without this session's servers",
                   launcher->program, argv_positional(argv, launcher->value_flags).items[0]);
        command->is_launched = false;
    }
    if (command->is_launched) {
        command->remark = command_why_managed(command->client);
        command->is_launched = !command->remark;
    }
    command->workspace = workspace_of(invocation, launcher);
    command->picks_worktree = command->is_launched && argv_has_flag(argv, launcher->worktree_flags);
    command->detaches = command->is_launched && argv_has_flag(argv, launcher->detach_flags);
}

struct started_command command_understand(const struct invocation *invocation)
{
    struct started_command command = {.program = invocation->arguments.items[0],
                                      .workspace = invocation->process.directory};
    FOR_EACH(argument, &invocation->arguments) {
        string_list_add(&command.argv, *argument);
        command.has_placeholder |= strstr(*argument, placeholder) != NULL;
    }
    command.client = client_for_program(command.program);
    if (command.client)
        understand_client(invocation, &command);
    return command;
}

void command_fill_placeholders(string_list *argv, const char *path)
{
    FOR_EACH(argument, argv) {
        struct buffer replaced = {0};
        const char *rest = *argument;
        for (const char *found; (found = strstr(rest, placeholder));
             rest = found + strlen(placeholder)) {
            buffer_add(&replaced, text_between(rest, found));
            buffer_add_string(&replaced, path);
        }
        buffer_add_string(&replaced, rest);
        *argument = replaced.data;
    }
}
