/* One table describes the clients. A new one is a new file here, and a new row in table.h. */
#pragma once

#include "core/adapter/launch.h"
#include "core/adapter/translation.h"
#include "core/clients/table.h"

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

/* How a client's file is written. Zeroed for a client that is only read. */
struct format {
    const char *file_name;
    enum { LISTED_NOWHERE, LISTED_IN_LAUNCH, LISTED_IN_BOTH } listing; /* it opens in both anyway */
    bool is_explained; /* its limits are notes in `explain`, and not only in `run` */
    const char *servers_key;
    unsigned abilities;
    const char *name_characters; /* NULL if a server's name may have any */
    const char *const *reserved_names;
    byte_escaper *escape; /* for login settings and its own keys; NULL if they need none */

    /* The server's entry, without login settings and own keys. */
    json_t *(*translate)(const struct translation *translation);
    /* Called once the entry has those too; may be NULL. */
    void (*finish)(const struct translation *translation, json_t *entry);
    /* NULL for plain JSON. */
    int (*print)(json_t *file, struct text *printed);
};

/* Where a client keeps the user's own servers. */
struct user_place {
    const char *variable; /* names the folder, if it is set; may be NULL */
    const char *folder;   /* else this, in the home */
    const char *pattern;  /* as for a shell */
    bool is_backup;       /* nothing is imported from it, but it is cleaned like the original */
};

#define USER_PLACES(...) ((const struct user_place[]){__VA_ARGS__, {NULL}})

struct client {
    const char *name;
    const struct user_place *user_places; /* NULL if it has none */
    const char *projects_key; /* a map there from folders to entries like the top level */
    const char *linked_file;  /* in a project, for an editor that `link` serves */
    struct dialect dialect;
    struct format format;
    struct launcher launcher;
};

#define DECLARE_CLIENT(name) extern const struct client name##_client;
EACH_CLIENT(DECLARE_CLIENT)

#define NUMBER_CLIENT(name) CLIENT_NUMBER_##name,
enum { EACH_CLIENT(NUMBER_CLIENT) CLIENT_COUNT };

/* Ends with NULL. */
extern const struct client *const clients[];

/* NULL if there is none. */
const struct client *client_named(const char *name);
const struct client *client_for_program(const char *path);

/* The client's file as a tree, and as text. Printing fails with -EFBIG. */
json_t *client_translate(const struct client *client, const struct print_options *printing);
int client_print(const struct client *client, json_t *file, struct text *printed);
