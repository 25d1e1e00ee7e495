/*
 * What `exec` and `run` need of a result, as records that the daemon can hand to them through the
 * mount. A record holds secrets, so it is never stored.
 */
#pragma once

#include "core/secrets/login_request.h"

/*
 * Counts the changes to these records and to the rules that a daemon applies. A program uses only a
 * daemon of its own number. Version 0.1 is 1 and version 0.2 is 2, though neither says so.
 */
enum { PROTOCOL_VERSION = 3 };

/* The extended attribute of the mount's ".keep" that holds the daemon's number, as one byte. */
#define PROTOCOL_ATTRIBUTE "user.protocol"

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
    string_list known_names; /* to suggest in place of an unknown one */
};

/* Both lists hold patterns for fnmatch(). */
struct tool_filter {
    bool has_include; /* an empty `include` then lets nothing through */
    string_list include;
    string_list exclude;
};

struct local_server {
    string_list argv;
    const char *label;           /* its command, masked */
    const char *cwd;             /* NULL to stay where the client is */
    struct environment env;      /* its entry's own variables */
    struct environment defaults; /* HOME and PATH, for a client that passes on too little */
    bool inherits_no_secrets;    /* the client's variables with a secret's name are dropped */
    string_list uninherited;     /* and so are these, whatever they look like */
};

struct remote_server {
    const char *url;
    enum transport transport;
    json_t *headers;              /* an object of strings */
    const char *host_mark;        /* server_host_mark() */
    struct environment variables; /* the session's proxy, CA and bus, which a client may strip */
    struct login_request login;
};

struct server_start {
    enum start_kind kind;
    const char *name;    /* NULL for START_UNKNOWN */
    const char *profile; /* NULL if an error hides it */
    const char *workspace;
    string_list secret_names;
    string_list unset;        /* server_missing_names() */
    const char *unset_secret; /* the first of those that is a secret, or NULL */
    string_list warnings;     /* sentences for the user */
    struct tool_filter filter;
    double timeout_seconds; /* of a call; both are 0 where the entry has none */
    double connect_timeout_seconds;

    /* The kind says which of these is filled in. */
    struct local_server local;
    struct remote_server remote;
    struct refusal refusal;
};

struct run_start {
    json_t *problems; /* an explanation without its servers */
    bool is_readable; /* none of those is an error */
    const char *profile;
    bool profile_is_implicit; /* as in struct settings */
    bool uses_managers;
    json_t *launch_file;  /* the client's; NULL for any other command */
    json_t *launch_facts; /* as in struct print_options */
};

/* Decoding fails for a record of another version, and for NULL. */
json_t *server_start_encode(const struct server_start *start);
bool server_start_decode(json_t *record, struct server_start *start);
json_t *run_start_encode(const struct run_start *start);
bool run_start_decode(json_t *record, struct run_start *start);
