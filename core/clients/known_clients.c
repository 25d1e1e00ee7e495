#include "core/clients/known_clients.h"

#include "core/base/path.h"

extern const struct client amp_client, claude_client, cline_client, codex_client, continue_client,
    copilot_client, crush_client, cursor_client, desktop_client, gemini_client, goose_client,
    hermes_client, kilo_client, kiro_client, mcporter_client, opencode_client, qwen_client,
    roo_client, vscode_client, windsurf_client, zed_client;

/* Where two clients would recognise a file, the earlier one does. */
const struct client *const clients[] = {&claude_client,   &codex_client,
                                        &gemini_client,   &crush_client,
                                        &opencode_client, &vscode_client,
                                        &mcporter_client, &continue_client,
                                        &copilot_client,  &qwen_client,
                                        &kilo_client,     &cline_client,
                                        &roo_client,      &kiro_client,
                                        &cursor_client,   &windsurf_client,
                                        &zed_client,      &goose_client,
                                        &amp_client,      &desktop_client,
                                        &hermes_client,   NULL};
_Static_assert(COUNT_OF(clients) == CLIENT_COUNT + 1, "CLIENT_COUNT is out of date");

const char *client_program(const struct client *client)
{
    return client->launcher.plan ? client->name : client->editor_program;
}

const char *client_new_file(const struct client *client)
{
    return client->user_entry.file ? client->user_entry.file : client->user_places->pattern;
}

const struct client *client_named(const char *name)
{
    const struct client *const *client = clients;
    while (*client && strcmp((*client)->name, name) != 0)
        client++;
    return *client;
}

const struct client *client_for_program(const char *path)
{
    const struct client *const *client = clients;
    while (*client && !strings_equal(client_program(*client), text_string(path_basename(path))))
        client++;
    return *client;
}

const struct client *client_of_dialect(const struct dialect *dialect)
{
    const struct client *const *client = clients;
    while (*client && &(*client)->dialect != dialect)
        client++;
    return *client;
}

string_list client_project_files(void)
{
    static const struct client *const preferred[] = {
        &claude_client, &cursor_client, &vscode_client, &gemini_client, &opencode_client,
        &codex_client,  &kiro_client,   &roo_client,    &zed_client};
    string_list paths = {0};
    for (size_t i = 0; i < COUNT_OF(preferred); i++)
        string_list_add_all(&paths, string_list_of(preferred[i]->project_files));
    return paths;
}

bool client_keeps_user_file(const char *path, const char *user_home)
{
    for (const struct client *const *client = clients; *client; client++) {
        const struct user_place *place = (*client)->user_places;
        if (strings_equal(path, path_join(path_from(user_home, place->folder), place->pattern)))
            return true;
    }
    return false;
}

string_list client_names(void)
{
    string_list names = {0};
    for (const struct client *const *client = clients; *client; client++)
        string_list_add(&names, (*client)->name);
    return names;
}
