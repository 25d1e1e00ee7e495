#include "core/start/access.h"

#include "core/clients/audience.h"
#include "core/clients/translation.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"

enum { MOST_NESTED_SHELLS = 4 };

static const char *client_called(const char *path)
{
    struct text name = path_basename(path);
    /* A script may have an extension, and Electron joins all its arguments into the first. */
    name.size = text_span_until(name, ". ");
    const char *program = text_string(name);
    const struct client *client = client_for_program(program);
    client = client ? client : client_named(program);
    return client ? client->name : NULL;
}

static bool is_shell(const char *name)
{
    return is_one_of(name, NAMES("sh", "dash", "bash", "zsh", "fish"));
}

static bool is_interpreter(const char *name)
{
    return is_one_of(name, NAMES("node", "nodejs", "bun")) || is_shell(name) ||
           text_starts_with(text_of(name), "python");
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

const char *client_of_process(pid_t pid)
{
    struct process_command command;
    for (int shells = 0; shells <= MOST_NESTED_SHELLS && process_command(pid, &command) == 0;
         shells++, pid = command.parent) {
        const char *client = client_called(command.name);
        if (client || command.argv.count == 0)
            return client;
        const char *program = text_string(path_basename(command.argv.items[0]));
        if (!is_interpreter(program))
            return client_called(program);
        const char *script = script_of(&command.argv);
        if (!is_shell(program) || strcmp(script, "-c") != 0)
            return client_called(script);
    }
    return NULL;
}

struct access_record access_record_for(const struct result *result, enum access_event event)
{
    return (struct access_record){event, .folder = result->inputs.workspace.path,
                                  .profile = result->inputs.profile.name};
}

struct secrets_seen {
    struct table names;
    bool has_any;
};

static void see_piece(const struct piece *piece, void *context)
{
    struct secrets_seen *seen = context;
    table_put(&seen->names, piece->name, piece);
    seen->has_any = true;
}

static void see_value(struct secrets_seen *seen, const struct value *value)
{
    value_visit_secrets(value, see_piece, seen);
    seen->has_any = seen->has_any || value_needs_hiding(value);
}

static void see_server(struct secrets_seen *seen, const struct view *view,
                       const struct server *server)
{
    if (view->kind->secrets == SHOWS_ALL_SECRETS &&
        (!view->client || client_speaks(view->client, server->transport)))
        see_value(seen, server->fields);
    if (view->kind->secrets != SHOWS_UNDEFERRED_SECRETS)
        return;
    const enum route route = route_of(view->client, server, IN_LAUNCH_FILE);
    FOR_EACH(part, &server->parts)
        if (route_leaves_in_entry(route, view->client, server, part))
            see_value(seen, part->value);
}

bool access_record_of_view(const struct view *view, const struct result *result,
                           struct access_record *record)
{
    struct secrets_seen seen = {0};
    result = view_result(view, result, &(struct findings){0});
    FOR_EACH(server, &result->servers)
        if (server->status == SERVER_SERVED && client_gets(view->client, server->entry))
            see_server(&seen, view, server);
    *record = access_record_for(result, ACCESS_RENDER);
    record->client = view->client ? view->client->name : result->request->client;
    for (void *at = table_first(&seen.names); at; at = table_next(&seen.names, at))
        string_list_add(&record->secrets, text_string(table_key(at)));
    return seen.has_any;
}
