/*
 * Writes servers for a client. A server is first printed, revealed or masked, into plain JSON
 * values. client_entry() then puts those under the client's own keys. Whatever the client cannot
 * express becomes a note.
 */
#pragma once

#include "core/clients/client.h"
#include "core/clients/route.h"

/* How a launch file's entries call `exec`, so that it finds their session from anywhere. */
struct exec_entry {
    const char *program;
    string_list flags;
    json_t *env;
};

/* What a launcher needs to know of an entry in a launch file. */
struct written_server {
    const struct entry *entry;
    bool is_exposed; /* The file holds a secret of this server. */
    json_t *url; /* It is NULL if the server is local, bridged or filtered, or holds a secret. */
    json_t *headers;
};

/* What a client's file is printed from, and how. */
struct print_options {
    const server_list *servers;
    const struct workspace *workspace;
    struct files *files;
    enum policy policy;
    struct findings *notes; /* gets what the client cannot express */

    const struct exec_entry *exec; /* It is NULL except for a launch file. */
    struct table *written; /* If given, it gets a struct written_server under each entry's name. */

    const struct client *client; /* if given, its time-outs and filters under "clients" count */
};

/* Members that are not given are NULL or 0. */
struct printed_server {
    enum transport transport;

    json_t *command;
    json_t *args;
    json_t *env;
    json_t *cwd;      /* absolute; the workspace by default, if that exists */
    bool has_own_cwd; /* one that differs from the workspace */

    json_t *url;
    json_t *headers;

    json_t *only_tools;
    json_t *without_tools;
    double timeout_seconds;
    double connect_timeout_seconds;
};

struct printed_server server_print(const struct server *server,
                                   const struct print_options *printing);

/* One server on its way into one client's file. */
struct translation {
    const struct client *client;
    const struct print_options *printing;
    const struct server *typed; /* as resolved, before it was printed */
    struct printed_server server;
    struct text name; /* that it gets in this client */
    json_t *file;     /* the top level, for a client that keeps something about a server there */
    enum route route; /* Outside a launch file, it is always ROUTE_DIRECT. */
};

/* Tells the user of something that the client cannot express. */
void translation_report(const struct translation *translation, enum finding_kind kind,
                        const char *message, const char *cure);

/* Sets the key unless the value is NULL. */
void entry_set(json_t *entry, const char *key, json_t *value);

/* The duration to the millisecond, or NULL for 0. */
json_t *seconds(double duration);

/* The command followed by the arguments. */
json_t *server_argv(const struct printed_server *server);

/* Sets a key such as "headers" or "requestOptions/headers", unless the value is NULL. */
void put_at_key(json_t *entry, const char *key, json_t *value);

/*
 * Writes whatever the server has under the client's keys. This is the one writer of entries: its
 * strings are values for a generated file, references for `eject`, or a call of `exec`.
 */
json_t *client_entry(const struct client *client, const struct printed_server *server);

/* The `is_altered` of a client that expands ${...} and has no escape. */
bool has_braced_name(const char *field, struct text value);

/* A copy with each string in it escaped. Takes NULL for either. */
json_t *escaped(json_t *value, byte_escaper *escape);

/* A name that is never set, for escapes of the form ${NAME:-text}. */
#define NEVER_SET "MCPCONF_UNSET"

/* Adds the server's login settings and the client's own keys, and notes those that are dropped. */
void own_keys_add(const struct translation *translation, json_t *entry);

/* Notes each secret that the client's launch file has to hold, and returns whether there is one. */
bool defer_note_exposure(const struct translation *translation);

/* Gives the client's whole file. What it cannot express is added to the options' notes. */
json_t *client_translate(const struct client *client, const struct print_options *printing);

/* Fails with -EFBIG past the size limit of a generated file. */
int client_print(const struct client *client, json_t *file, struct text *printed);
