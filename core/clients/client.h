/*
 * What mcpconf knows of one client: where its files are, how they are read (its dialect), how ours
 * are written for it (its format), and how it is pointed at them (its launcher).
 */
#pragma once

#include "core/clients/dialect.h"

/* What a server gets of the client's environment. */
enum passed_environment {
    PASSES_LITTLE, /* HOME, PATH and a few more, as the MCP SDKs do; also where it is not known */
    PASSES_NO_SECRETS,
    PASSES_ALL,
};

/* How an entry in the client's own user-level file is written, for linking and `eject`. */
struct user_entry {
    const char *file;     /* the one to create in the client's first place, if that is a pattern */
    const char *skeleton; /* JSON: what else a new file must have */
    const char *required; /* JSON: what else a new entry must have */

    const char *switch_key;        /* "enabled" or "disabled", if an entry can be switched off */
    const char *const *start_keys; /* more keys that say how to start or reach a server */

    const char *reference;     /* the printf() pattern for a variable; NULL if it expands none */
    const char *variables_key; /* a list of the variables that it is to pass on */
    enum passed_environment environment;
    bool refers_to_own_secrets; /* A reference reads its own .env, not its environment. */

    bool is_in_each_folder; /* Each folder with settings has a `file` of its own. */
    bool is_in_list;        /* The entries stand in a list, not in a map. */
    bool repeats_name;      /* An entry has its name under "name". */
    bool holds_tokens;      /* Its "oauth" is the client's own login, not settings. */
};

struct launch;
struct translation;

/* Which of clients/ and launch/ list the client's file. It can be opened in both regardless. */
enum file_listing { LISTED_NOWHERE, LISTED_IN_LAUNCH, LISTED_IN_BOTH };

/* How a generated file is written for the client. It is all zero if its files are only read. */
struct format {
    const char *file_name;
    enum file_listing listing;
    bool is_explained; /* `explain` shows its limits too, and not only `run`. */
    /* The dialect's keys tell what the client can express, with these exceptions. */
    bool lacks_sse;
    bool ignores_cwd;
    bool filters_by_rules; /* Its filters stand outside the entry, where others can beat them. */
    const char *schema;    /* If this is given, the file starts with it as "$schema". */
    const char *name_characters; /* NULL if a server's name may have any */
    const char *const *reserved_names;
    byte_escaper *escape; /* for the values of login settings and `own_keys`, if they need it */

    /* For a client that has no escape, this tells whether it would expand the value again. */
    bool (*is_altered)(const char *field, struct text value);
    /* If given, these adjust the server before its entry is written, and the entry afterwards. */
    void (*prepare)(struct translation *translation);
    void (*finish)(const struct translation *translation, json_t *entry);
    /* Without this, the file is printed as plain JSON. */
    int (*print)(json_t *file, struct text *printed);
};

/* How `run` starts the client. It is all zero if `run` does not know it. Each list may be NULL. */
struct launcher {
    const char *const *value_flags;  /* They take the next argument, which is then no subcommand. */
    const char *const *folder_flags; /* They move the client to another folder. */
    const char *const *worktree_flags; /* They make the client pick a worktree by itself. */
    const char *const *detach_flags;   /* They leave the client running after the command ends. */

    /* These sub-commands need no servers, and run as they are. */
    const char *const *serverless_subcommands;
    /* These sub-commands need servers, but cannot be given ours. */
    const char *const *unconfigurable_subcommands;
    /* If this list is given, a first operand that is not in it may name the folder to work in. */
    const char *const *other_subcommands;

    /* While a company keeps this file, the client refuses any other servers, and would exit. */
    const char *managed_file;

    /* Returns the folder in which runs make their links, so that a dead run's can be removed. */
    const char *(*link_folder)(const struct process_env *process);
    /* For a client that reads just one of the user's files, this gives that one, or NULL. */
    const char *(*sole_file)(const struct launch *launch);
    void (*plan)(struct launch *launch);
};

/* How a client tells a linked entry which folder it works in. */
enum folder_sign {
    BY_DIRECTORY,     /* It runs in a terminal, and starts its servers there. */
    BY_ROOTS,         /* It is an editor, whose directory is only where it was first launched. */
    BY_OWN_DIRECTORY, /* It runs in a terminal, but starts a server beside the entry's file. */
    HAS_NO_FOLDER,
};

/* How a client starts a local server. It is all zero where that is not known. */
struct server_starter {
    enum folder_sign folder_sign;
    const char *folders_variable; /* lists its folders for a server, with commas between them */
    const char *const *terminal_programs; /* terminal clients that read this editor's file too */
    const char *const *service_words;     /* With one of these arguments, it serves many folders. */
    const char *const *passed_variables; /* If this list is given, the server inherits no others. */
    const char *const *withheld_variables; /* patterns for fnmatch(), in either case */
    double start_seconds;                  /* how long it waits for the handshake by default */
    const char *start_variable;            /* changes that, in milliseconds */
    bool timeout_limits_start;             /* The entry's `timeout` limits that wait too. */
};

/* Where a client keeps the user's own servers. */
struct user_place {
    const char *variable; /* If this is given and set, it names the folder. */
    /* Otherwise the folder is this one in the user's home. With NULL there is none. */
    const char *folder;
    /* A shell's pattern for the files in that folder. It is "" if the variable names a file. */
    const char *pattern;
    bool is_backup; /* Nothing is imported from a backup, but it is cleaned like the original. */
    /* Its servers are for an extension or a profile, which no shim reaches. */
    bool is_beyond_shims;
    bool is_sandboxed; /* Its reader is a Flatpak, which cannot start our program. */
};

#define USER_PLACES(...) ((const struct user_place[]){__VA_ARGS__, {NULL}})

/* A file in which a plugin may have servers. */
struct plugin_file {
    const char *path;
    const char *prefix;     /* The client puts this before the name of each server. */
    const json_t *settings; /* the user's, such as {"enabled": false}, by each server's name */
};

typedef VECTOR(struct plugin_file) plugin_list;

struct client {
    const char *name;

    const struct user_place *user_places; /* The usual one comes first. */
    /* With no config of our own we read this client's, so mcpconf.yaml takes its keys too. */
    bool is_default_source;
    const char *projects_key;         /* a map in the user's file, from folders to servers */
    const char *project_disabled_key; /* a list under such a folder, of the servers that are off */

    /* Other files whose rules or policies name servers; the second is a pattern in each project. */
    const struct user_place *rule_places;
    const char *project_rules;

    const char *const *project_files; /* in a repository; client_project_files() ranks them */
    bool reads_past_git_root;         /* It looks for its project file in every folder above. */
    bool merges_entries; /* A repository's entry adds its keys to the user's of that name. */
    bool fails_on_merge; /* It does not start if that leaves both a command and a URL. */
    /* Lists the plugins that are on in a project. With no project, it may list them all. */
    plugin_list (*plugin_files)(const struct process_env *process, const char *project);
    /* How plugins' servers are named, if the client hides one that equals a user's entry. */
    const char *hidden_plugin_prefix;
    const char *editor_program; /* the command of one that has no launcher, if it is known */
    const char *linked_file;    /* the project file of an editor that `link` serves */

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
