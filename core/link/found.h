/* Finding the servers in the clients' own files, for `import`, `add` and `doctor`. */
#pragma once

#include "core/clients/client.h"
#include "core/edit/saved.h"

struct found_server {
    const struct entry *entry; /* well-formed, unless there is a `problem` */
    const char *folder;        /* the project that it is for, or NULL for everywhere */
    const char *const *path;   /* its keys in the file; NULL if it stands in a list */
    bool is_off;
    string_list off_in;  /* the projects that switch it off, if it is for everywhere */
    bool is_ours;        /* It calls `mcpconf exec`. */
    const char *problem; /* why it cannot be imported */

    /* An import sets the rest. */
    const char *profile;       /* from other_profile_of() */
    const char *own_name;      /* of its server in mcpconf.yaml; NULL if it is not taken */
    const char *stays_because; /* why its file must keep it as it is */
    bool has_plain_url;        /* With --link: it is remote, and has no secret or reference. */
    bool keeps_url;      /* It has a plain URL, and its client goes on connecting by itself. */
    string_list secrets; /* the names of those that it holds as text */
};

struct found_file {
    const char *path;
    const char *real_path;
    const struct client *client; /* NULL if it is no known client's */
    bool is_backup;
    bool is_source; /* mcpconf reads it too, so its references mean the stored secrets */
    const struct user_place *place; /* NULL if it is not a user-level file */
    struct fault fault;             /* why it cannot be read */
    const struct node *root;
    VECTOR(struct found_server) servers;
    string_list remarks; /* warnings about parts of it that were skipped */
};

typedef VECTOR(struct found_file) found_list;

/* The place's folder. It is NULL if only a variable can name it, and that is unset. */
const char *found_place_folder(const struct process_env *process, const struct user_place *place);

/* The files that match the place's pattern. */
string_list found_place_paths(const struct process_env *process, const struct user_place *place);

/* The file with that real path, or NULL. */
struct found_file *found_at(const found_list *found, const char *real_path);

/* Whether a variable such as CLAUDE_CONFIG_DIR has moved the file from its usual folder. */
bool found_is_moved(const struct process_env *process, const struct found_file *file);

/* Lists the client's user-level files and their backups, but reads none. NULL is every client. */
found_list found_locate_for(const struct client *client, const struct process_env *process,
                            struct files *files);

/* Unknown files that are named after this one, as NAME.corrupted.1 is, beside it or its backups. */
string_list found_copies_of(const struct found_file *file, const struct process_env *process);

/* Reads the file at `path`, and fills in the rest. It waits for a file that is being saved. */
void found_read(struct found_file *file);

/* Reads the user-level files of all clients. */
found_list found_in_home(const struct process_env *process, struct files *files);

/* Parses the content of a file. With NULL for the client, the path and the content tell it. */
struct found_file found_in_file(const char *path, const struct client *client, struct text content,
                                struct files *files);

/* A digest of an entry, whatever the layout and the order of the keys. */
const char *entry_digest(const struct node *entry);

/* Whether `shims` or `link` can give the client its servers back. */
bool client_is_served(const struct client *client);

/* Whether --clean or --link changes the entry. */
static inline bool found_is_changed(const struct found_server *server)
{
    return server->own_name && !server->stays_because && !server->keeps_url;
}

/* Whether the entry gets a record. One that keeps its URL does too, though it is not changed. */
static inline bool found_is_to_move(const struct found_server *server)
{
    return server->own_name && (!server->stays_because || server->keeps_url);
}

/* Opens a file for editing, condensed to what has to do with servers. The client may be NULL. */
struct saved_file client_file_open(const char *path, const struct client *client);

/*
 * Waits a moment for a file that may be in mid-save. It is a fault if it is still open for writing.
 */
struct fault client_file_wait(const char *path);
