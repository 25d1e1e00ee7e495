/*
 * What one client's user-level file should hold. The file serves every profile and folder, since
 * `exec --for` chooses between their servers at each start, so all of them are taken together here.
 * What one profile, folder or project has under a server's name is a variant of that server.
 */
#pragma once

#include "core/link/passed_variables.h"

/* What the client's entry for one server should be. */
struct wanted_entry {
    const char *server;
    const char *name;          /* the name that the user wants for it in this client */
    const char *accepted_name; /* the same, changed as far as the client requires */
    const char *definition;    /* the digest of the server's start keys */
    bool is_defined;           /* Some profile or folder has the server. */
    bool is_for_client;        /* If this is false, the members below are zero. */
    bool is_on;                /* It is on in some profile or folder. */
    bool is_everyones;         /* The default profile has it. */
    bool is_only_projects;     /* Only trusted projects have it. */
    bool can_call_exec;  /* It cannot if a policy forbids that, or the bridge cannot serve it. */
    bool may_keep_url;   /* An original entry that has a URL may stay as it is. */
    json_t *url_keys;    /* the start keys for connecting without `exec`, or NULL */
    json_t *settings;    /* the client's own keys; NULL if the server is malformed */
    json_t *variables;   /* as variables_of() gives them */
    string_list folders; /* whose rules define it; empty if a profile does too */
};

/*
 * Codex merges a repository's entry into the user's of the same name, and fails if that leaves both
 * a command and a URL. Such an entry of ours gets this suffix, to be out of the way.
 */
#define DISPLACED_SUFFIX "_mcpconf"

struct wanted_entries {
    json_t *of_projects; /* the variants of trusted projects, each with its "server" and "folder" */
    json_t *by_name;     /* a server's name -> the list of its variants */
    json_t *variables;   /* what all of the servers need */
    enum config_state config_state;
    struct table displaced; /* the names that get that suffix */
    struct table by_digest; /* a definition's digest -> string_list of names */
    struct fault fault;     /* If this is set, the rest is incomplete. */
};

struct wanted_entries wanted_load(const struct request *request, const struct client *client);

/*
 * Combines a server's variants. With a folder, only that folder's own count, or else the profiles';
 * with NULL, all do. Where they differ, the one whose definition has this digest, or else the
 * first, gives the name and the settings.
 */
struct wanted_entry wanted_entry(const struct wanted_entries *wanted, const char *server,
                                 const char *folder, const char *digest);

/*
 * Whether a client that has been connecting to this remote server by itself may go on doing so.
 * This allows more than route_of(), which must guess what a client speaks and which header is a
 * secret.
 */
bool route_lets_client_keep_url(const struct client *client, const struct server *server);
