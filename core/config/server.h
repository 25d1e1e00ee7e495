/* A resolved server by what it means, whichever client's keys its source used. */
#pragma once

#include "core/config/entry.h"
#include "core/config/role.h"
#include "core/config/value.h"

enum transport {
    TRANSPORT_STDIO,
    TRANSPORT_HTTP,
    TRANSPORT_SSE,
    TRANSPORT_WEBSOCKET,
    TRANSPORT_OTHER,
};

enum login_state {
    LOGIN_UNUSED, /* It is local, has its own authorization, or says `bridge: false`. */
    LOGIN_MISSING,
    LOGIN_PRESENT,
    LOGIN_AUTOMATIC, /* It has none, but a bridge gets tokens by the client's own credentials. */
    LOGIN_UNKNOWN,   /* Its URL holds a secret that has not been fetched. */
    LOGIN_FORBIDDEN, /* It is not the user's own, and could send a token elsewhere than its URL. */
};

struct part {
    enum role role;
    const struct value *value;
    const struct value *parent; /* the map that it stands in, unless that is the entry itself */
    const struct dialect *dialect;
    double seconds;              /* of a time-out */
    const struct client *client; /* the one that it is for, if it stands under "clients" */
    bool only_narrows;           /* entry_may_only_narrow() */
};

/* One reference, for the explanation. It holds no value. */
struct use {
    const char *written;
    const char *name;
    const char *field;
    unsigned line;
    enum origin origin;
    bool is_missing; /* It is a variable that is unset, and that the server cannot do without. */
    struct position defined_at;
};

/* Immutable once resolved. Only a served one has fields and parts. */
struct server {
    const struct entry *entry;
    enum server_status status;
    const struct value *fields; /* as in mcp.json */
    enum transport transport;
    VECTOR(struct part) parts; /* of two with one role, the later counts */
    const char *env_file;      /* the file that was merged under its env, if any */
    string_list uninherited;   /* variables that its process must not get from the client */
    VECTOR(struct use) uses;
    VECTOR(struct secret *) unfetched; /* what it needs from managers that have not been asked */
    enum login_state login;
    struct secret *token; /* the access token, with LOGIN_PRESENT; it is in no field */
};

typedef VECTOR(struct server) server_list;

/* The one that holds for every client, or NULL. */
const struct part *server_part(const struct server *server, enum role role);
const struct value *server_value(const struct server *server, enum role role);

/* The names of the uses that are missing. */
string_list server_missing_names(const struct server *server);

/* Like "timeout" or "oauth.clientId". */
const char *part_label(const struct part *part);

const char *server_status_name(enum server_status status);
