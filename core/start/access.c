#include "core/start/access.h"

#include "core/base/path.h"
#include "core/clients/known_clients.h"

enum { MOST_NESTED_SHELLS = 4 };

static struct calling_program program_called(const char *path, pid_t pid, string_list argv)
{
    struct text name = path_basename(path);
    /* A script may have an extension, and Electron joins all its arguments into the first. */
    name.size = text_span_until(name, ". ");
    const char *program = text_string(name);
    const struct client *client = client_for_program(program);
    return (struct calling_program){pid, program, client ? client : client_named(program), argv};
}

/* Gives the script that an interpreter runs, or "-c" if it was given a command, or "". */
static const char *script_of(const string_list *argv)
{
    for (size_t i = 1; i < argv->count; i++) {
        const char *word = argv->items[i];
        if (word[0] != '-')
            return word;
        if (word[1] != '-' && strchr(word, 'c'))
            return "-c";
    }
    return "";
}

struct calling_program program_of_process(pid_t pid)
{
    struct process_command command;
    for (int shells = 0; shells <= MOST_NESTED_SHELLS && process_command(pid, &command) == 0;
         shells++, pid = command.parent) {
        const struct calling_program named = program_called(command.name, pid, command.argv);
        if (named.client || command.argv.count == 0)
            return named;
        const char *program = text_string(path_basename(command.argv.items[0]));
        const bool is_shell = is_one_of(program, NAMES("sh", "dash", "bash", "zsh", "fish"));
        const bool is_interpreter = is_shell ||
                                    is_one_of(program, NAMES("node", "nodejs", "bun")) ||
                                    starts_with(program, "python");
        const char *script = is_interpreter ? script_of(&command.argv) : program;
        if (!is_shell || strcmp(script, "-c") != 0)
            return program_called(script, pid, command.argv);
    }
    return (struct calling_program){.name = ""};
}

const char *client_of_process(pid_t pid)
{
    const struct client *client = program_of_process(pid).client;
    return client ? client->name : NULL;
}

struct access_record access_record_for(const struct result *result, enum access_event event)
{
    return (struct access_record){event, .folder = result->inputs.workspace.path,
                                  .profile = result->inputs.profile.name};
}

bool access_record_of_view(const struct view *view, const struct result *result,
                           struct access_record *record)
{
    const struct value shown = view_plain_values(view, result);
    *record = access_record_for(result, ACCESS_RENDER);
    record->client = view->client ? view->client->name : result->request->client;
    record->secrets = value_secret_names(&shown);
    return record->secrets.count > 0 || value_spells_secret(&shown);
}
