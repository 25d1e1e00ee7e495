/*
 * What mcpconf knows of one client: where its files are, how they are read (its dialect), how ours
 * are written for it (its format), and how it is pointed at them (its launcher).
 */
#pragma once

#include "core/clients/user_entry.h"

struct launch;
struct translation;

/* What a client can express. Whatever else a server has becomes a note. */
enum ability {
    CAN_CWD = 1 << 0,
    CAN_SSE = 1 << 1,
    CAN_WEBSOCKET = 1 << 2,
    CAN_ONLY_TOOLS = 1 << 3,
    CAN_WITHOUT_TOOLS = 1 << 4,
    CAN_TIMEOUT = 1 << 5,
    CAN_CONNECT_TIMEOUT = 1 << 6,
};

/* Which of clients/ and launch/ list the client's file. It can be opened in both regardless. */
enum file_listing { LISTED_NOWHERE, LISTED_IN_LAUNCH, LISTED_IN_BOTH };

/* It is all zero for a client whose files are only read. */
struct format {
    const char *file_name;
    enum file_listing listing;
    bool is_explained; /* `explain` shows its limits too, and not only `run`. */
    const char *servers_key;
    unsigned abilities;
    const char *name_characters; /* NULL if a server's name may have any */
    const char *const *reserved_names;
    byte_escaper *escape; /* for login settings and its own keys; NULL if they need none */

    /* Makes the server's entry, without the login settings and the client's own keys. */
    json_t *(*translate)(const struct translation *translation);
    /* If given, this is called once the entry has those too. */
    void (*finish)(const struct translation *translation, json_t *entry);
    /* Without this, the file is printed as plain JSON. */
    int (*print)(json_t *file, struct text *printed);
};

/* It is all zero for a client that `run` does not know. Each list may be NULL. */
struct launcher {
    const char *program;
    const char *const *value_flags;  /* They take the next argument, which is then no subcommand. */
    const char *const *folder_flags; /* They move the client to another folder. */
    const char *const *worktree_flags; /* They make the client pick a worktree by itself. */
    const char *const *detach_flags;   /* They leave the client running after the command ends. */

    /* These need no servers, and run as they are. */
    const char *const *serverless_subcommands;
    /* These need servers, but cannot be given ours. */
    const char *const *unconfigurable_subcommands;
    /* If this list is given, a first argument that is in none of the three is a folder to work in.
     */
    const char *const *other_subcommands;

    /* While a company keeps this file, the client refuses any other servers, and would exit. */
    const char *managed_file;

    /* Returns the folder in which runs make their links, so that a dead run's can be removed. */
    const char *(*link_folder)(const struct launch *launch);
    void (*plan)(struct launch *launch);
};

/* How a client starts a local server. It is all zero where that is not known. */
struct server_starter {
    const char *const *passed_variables; /* If this list is given, the server inherits no others. */
    const char *const *withheld_variables; /* patterns for fnmatch(), in either case */
    double start_seconds;                  /* how long it waits for the handshake by default */
    const char *start_variable;            /* changes that, in milliseconds */
    bool timeout_limits_start;             /* So does the entry's `timeout`. */
};

/* Where a client keeps the user's own servers. */
struct user_place {
    const char *variable; /* If this is given and set, it names the folder. */
    const char
        *folder; /* Otherwise it is this one in the user's home, or with NULL there is none. */
    const char
        *pattern;   /* a shell's pattern for the files in it; "" if the variable names a file */
    bool is_backup; /* Nothing is imported from a backup, but it is cleaned like the original. */
    bool is_beyond_shims; /* Its servers are for an extension or a profile, which a shim cannot tell
                             apart. */
    bool is_sandboxed;    /* Its reader is a Flatpak, which cannot start our program. */
};

#define USER_PLACES(...) ((const struct user_place[]){__VA_ARGS__, {NULL}})

struct client {
    const char *name;

    const struct user_place *user_places; /* NULL if it has none */
    bool is_default_source;   /* mcpconf reads that file in place, so its keys are valid in ours. */
    const char *projects_key; /* a map in that file, from folders to their own servers */
    const char *project_disabled_key; /* a list under such a folder, of the servers that are off */

    const char *const *project_files; /* in a repository */
    unsigned project_rank;   /* Of several project files, the lowest rank from 1 is used. */
    const char *linked_file; /* the project file of an editor that `link` serves */

    const char *sandbox_key;    /* of an entry; if true, the client sandboxes that server */
    bool tries_both_transports; /* for a URL with no "type": streamable HTTP, and then SSE */
    /* What `import` warns of with --clean, and with --link. Each may be NULL. */
    const char *shim_caution, *link_caution;

    struct user_entry user_entry;
    struct dialect dialect;
    struct format format;
    struct launcher launcher;
    struct server_starter starter;
};
