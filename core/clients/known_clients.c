#include "core/clients/known_clients.h"

#include "core/base/path.h"

#include <string.h>

#define ADDRESS_OF_CLIENT(name) &name##_client,
const struct client *const clients[] = {EACH_CLIENT(ADDRESS_OF_CLIENT) NULL};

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
    while (*client && !((*client)->launcher.program &&
                        text_is(path_basename(path), (*client)->launcher.program)))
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
    string_list paths = {0};
    for (unsigned rank = 1; rank <= CLIENT_COUNT; rank++)
        for (const struct client *const *client = clients; *client; client++)
            for (const char *const *path = (*client)->project_files;
                 (*client)->project_rank == rank && *path; path++)
                string_list_add(&paths, *path);
    return paths;
}

bool client_keeps_user_file(const char *path, const char *user_home)
{
    for (const struct client *const *client = clients; *client; client++) {
        const struct user_place *place = (*client)->user_places;
        if (place &&
            strcmp(path, path_join(path_from(user_home, place->folder), place->pattern)) == 0)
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
