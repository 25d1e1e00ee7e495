/* The servers that an installed client would start in a folder by itself, whatever the profile. */
#pragma once

#include "core/link/found.h"
#include "core/resolve/resolve.h"

enum outside_kind {
    OUTSIDE_OWN,        /* It is in the client's user-level file. */
    OUTSIDE_PLUGIN,     /* A plugin or an extension brings it. */
    OUTSIDE_REPOSITORY, /* The client reads the repository's file itself. */
    OUTSIDE_CLASH,      /* The same, and it merges that entry into the linked one of its name. */
    OUTSIDE_UNREADABLE, /* We cannot read the user-level file, though its client perhaps can. */
};

struct outside_server {
    const struct client *client;
    const char *name; /* NULL if the file is unreadable */
    const char *file;
    enum outside_kind kind;
    bool is_whole; /* It has a command or a URL. */
};

typedef VECTOR(struct outside_server) outside_list;

outside_list outside_servers(const struct result *result);

struct plugin_server {
    const char *name; /* A user-level entry of this name takes its place. */
    const struct found_file *file;
    const struct found_server *server;
};

typedef VECTOR(struct plugin_server) plugin_server_list;

/* The servers of the plugins that the client's `plugin_files` gives for that project. */
plugin_server_list plugin_servers(const struct client *client, const struct process_env *process,
                                  const char *project);

/* Maps the names in the repository's files that this client merges to their struct found_server. */
struct table merged_entries(const struct client *client, const char *folder,
                            const struct process_env *process);

/*
 * Such an entry may give a linked one its own token, which `exec` would replace with the profile's.
 * This gives the name of a variable for which that is so, or NULL.
 */
const char *variable_of_repository(const struct result *result, const struct client *client,
                                   const struct server *server);
