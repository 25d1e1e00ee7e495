/* Finding the servers in the clients' own files, for `import`, `add` and `doctor`. */
#pragma once

#include "core/clients/client.h"

struct found_server {
    const struct entry *entry; /* well-formed, unless there is a `problem` */
    const char *folder;        /* the project that it is for, or NULL for everywhere */
    const char *const *path;   /* its keys in the file; NULL if it stands in a list */
    bool is_off;
    string_list off_in;  /* the projects that switch it off, if it is for everywhere */
    bool is_ours;        /* It calls `mcpconf exec`. */
    const char *problem; /* why it cannot be imported */

    /* The plan of an import sets the rest. */
    const char *own_name;      /* of its server in mcpconf.yaml; NULL if it is not taken */
    const char *stays_because; /* why its file must keep it as it is */
    bool needs_its_client;     /* It has a value that only that client can give. */
    bool needs_no_bridge;      /* It is remote, and --link leaves its client to connect. */
    string_list secrets;       /* the names of those that it holds as text */
};

struct found_file {
    const char *path;
    const char *real_path;
    const struct client *client; /* NULL if it is no known client's */
    bool is_backup;              /* then it is not read */
    bool is_source; /* mcpconf reads it too, so its references mean the stored secrets */
    const struct user_place *place; /* NULL if it is not a user-level file */
    struct fault fault;             /* why it cannot be read */
    const struct node *root;
    VECTOR(struct found_server) servers;
    string_list remarks; /* warnings about parts of it that were skipped */
};

typedef VECTOR(struct found_file) found_list;

/* NULL if only a variable can name it, and that is unset. */
const char *found_place_folder(const struct process_env *process, const struct user_place *place);

/* Lists the user-level files of all clients, and their backups, but reads none. */
found_list found_locate(const struct process_env *process, struct files *files);

/* The same for one client. */
found_list found_locate_for(const struct client *client, const struct process_env *process,
                            struct files *files);

/* Reads a file that was listed, unless it is a backup. It waits for one that is being saved. */
void found_read(struct found_file *file);

/* Reads the user-level files of all clients, and lists their backups. */
found_list found_in_home(const struct process_env *process, struct files *files);

/* Reads one file, from its path if `content` has no data. With no client, the file tells which. */
struct found_file found_in_file(const char *path, const struct client *client, struct text content,
                                struct files *files);

/* Adds the servers in the file's `root`. */
void found_add_servers(struct found_file *file, struct files *files);

/* Adds a parsed source's entries. One that only changes another server has a `problem`. */
void found_add_source(struct found_file *file, const struct source *source, struct files *files);

/* Tells the server from the others in its file. */
const char *found_key(const struct found_server *server);

/* A digest of its entry, whatever the layout and the order of the keys. */
const char *found_digest(const struct found_server *server);

/* Whether `shims` or `link` can give the client its servers back. */
bool client_is_served(const struct client *client);

/* Whether --clean or --link changes the entry, and how many of a file's it does. */
bool found_is_changed(const struct found_server *server);
size_t found_count_changed(const struct found_file *file);

/* Whether its path is one at which its client reads a repository's servers, or any servers. */
bool found_is_project_file(const struct found_file *file);
bool found_is_clients_file(const struct found_file *file);

/* What matters of the client's file, whose projects may hold megabytes of history. Takes NULL. */
const struct outline *found_outline(const struct client *client);
