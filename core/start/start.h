/* From a resolved server to its start: a process to run, an address to reach, or a refusal. */
#pragma once

#include "core/clients/tool_filter.h"
#include "core/resolve/resolve.h"
#include "core/secrets/login_index.h"
#include "core/system/child.h"

enum start_kind {
    START_LOCAL,
    START_REMOTE,
    START_UNKNOWN,  /* no server has this name here */
    START_DISABLED, /* it is switched off here, or is not for this client */
    START_REFUSED,  /* it should start but cannot, as when it lacks a secret */
};

struct refusal {
    const char *cause; /* NULL for START_LOCAL and START_REMOTE */
    const char *cure;
    /* The cause quotes a manager, whose words are masked only by a guess. */
    bool quotes_manager;
    string_list known_names; /* to suggest in place of an unknown one */
};

struct local_server {
    string_list argv;
    const char *label;           /* its command, masked */
    const char *cwd;             /* NULL to stay where the client is */
    struct environment env;      /* its entry's own variables */
    struct environment defaults; /* HOME and PATH, for a client that passes on too little */
    bool is_isolated;            /* It inherits only the variables that describe the machine. */
    string_list uninherited;     /* It inherits none of these. */
};

struct remote_server {
    const char *url;
    enum transport transport;
    json_t *headers;              /* an object of strings */
    struct environment variables; /* the session's proxy, CA and bus, which a client may strip */
    struct login_request login;
    bool may_log_in; /* It may use that login, also one that is made while it runs. */
};

struct server_start {
    enum start_kind kind;
    const char *name;    /* NULL for START_UNKNOWN */
    const char *profile; /* NULL if an error hides it */
    const char *workspace;
    const struct result *result;
    const struct server *server; /* NULL if the result has none of that name */
    string_list secret_names;
    string_list warnings; /* sentences for the user */
    struct tool_filter filter;
    double timeout_seconds; /* of a call; both are 0 where the entry has none */
    double connect_timeout_seconds;
    double idle_seconds; /* after which a lazy server is stopped; 0 for never */

    /* `exec` sets these two. */
    const char *lazy_identity; /* from server_lazy_identity() */
    bool sleeps;               /* It is not to be started yet, and may lack its secrets. */

    /* The kind says which of these is filled in. */
    struct local_server local;
    struct remote_server remote;
    struct refusal refusal;
};

/* Finds a server by its own name, or by the one that it has in this client, which may be NULL. */
const struct server *server_for_client(const struct result *result, const struct client *client,
                                       const char *name);

/*
 * The start of a server as one client, or with NULL as any, gets it. The server's secrets must have
 * been fetched. With no server, the refusal says why there is none.
 */
struct server_start start_of_server(const struct result *result, const struct server *server,
                                    const struct client *client);

void start_refuse(struct server_start *start, const char *cause, const char *cure);

/* Adds the headers that a remote server's helper prints, if it has one. A failure refuses it. */
void start_run_header_helper(struct server_start *start);

/*
 * Gives what to mask in anything that the server says. That includes every server's secrets, since
 * a local one also sees our environment, and may read the same files.
 */
const struct redactor *start_redactor(const struct server_start *start);

/*
 * A local server's process, with our own environment under the server's. Every start goes through
 * this, and then through child_become() or child_start().
 */
struct child_plan server_process(const struct local_server *server);

/*
 * The same for `exec`, which starts the program that npx has installed in place of npx. In any
 * doubt npx decides. It may wait while another start's npx installs the same package. See npx.c.
 */
struct child_plan start_process(const struct server_start *start);

/*
 * Gives NULL unless the server is lazy, and else a digest of all that its lists may depend on: its
 * profile, its folder, its definition and its client. It must be taken before any secret is
 * fetched, since no manager is asked for a server that sleeps. The server may be NULL.
 */
const char *server_lazy_identity(const struct result *result, const struct server *server,
                                 const struct client *client);

/* Whether it is a local server whose program and folder are there. */
bool start_is_possible(const struct server_start *start);
