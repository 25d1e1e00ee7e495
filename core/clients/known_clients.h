/* The list of clients. A new client is a `struct client` in this folder, and a row in that list. */
#pragma once

#include "core/clients/client.h"

enum { CLIENT_COUNT = 21 };

/* The list ends with NULL. */
extern const struct client *const clients[];

/* The command that starts the client, or NULL. With a launcher, that is the client's own name. */
const char *client_program(const struct client *client);

/* The user-level file to create, in the folder of the client's first place. */
const char *client_new_file(const struct client *client);

/* Each returns NULL if there is no such client. */
const struct client *client_named(const char *name);
const struct client *client_for_program(const char *path);
const struct client *client_of_dialect(const struct dialect *dialect);

/* The files in which a repository may commit servers, the preferred one first. */
string_list client_project_files(void);

/* Whether a client keeps its user-level servers at this path by default. */
bool client_keeps_user_file(const char *path, const char *user_home);

string_list client_names(void);
