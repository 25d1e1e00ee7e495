/*
 * A resolved server. Its `fields` are its entry as mcp.json shows it. Its `parts` are the same
 * values by what they mean, so that Codex's tool_timeout_sec and Gemini CLI's timeout are both
 * ROLE_TIMEOUT.
 */
#pragma once

#include "core/config/entry.h"
#include "core/config/value.h"

enum role {
    ROLE_OTHER,  /* The key has a meaning for one client at most. */
    ROLE_REMARK, /* The key is known, but no client's file needs it. */
    ROLE_ONLY_TOOLS,
    ROLE_WITHOUT_TOOLS,
    ROLE_TIMEOUT,
    ROLE_CONNECT_TIMEOUT,
    ROLE_COMMAND, /* A dialect's keys from here to ROLE_HEADERS are renamed to those of mcp.json. */
    ROLE_ARGS,
    ROLE_ENV,
    ROLE_CWD,
    ROLE_LAZY,
    ROLE_IDLE_TIMEOUT,
    ROLE_URL,
    ROLE_HEADERS,
    ROLE_BRIDGE,
    ROLE_HEADERS_HELPER,
    ROLE_CLIENT_ID,
    ROLE_CLIENT_SECRET,
    ROLE_SCOPES,
    ROLE_CALLBACK_PORT,
    ROLE_REDIRECT_URI,
    ROLE_SSL_VERIFY,
    ROLE_CLIENT_CERT,
    ROLE_CLIENT_KEY,
    /* These are only written. */
    ROLE_TYPE,
    ROLE_HTTP_URL, /* the URL, if streamable HTTP has a key of its own */
    ROLE_NO_ARGS,  /* an empty list, if a command with no arguments must say so */
    ROLE_COUNT,
};

struct role_traits {
    enum { FOR_ANY_SERVER, FOR_LOCAL_SERVER, FOR_REMOTE_SERVER } applies_to;
    enum {
        TAKES_STRING,
        TAKES_NAMES,
        TAKES_NUMBER,
        TAKES_BOOLEAN,
        TAKES_ANYTHING,
        TAKES_NOTHING
    } takes;
    bool may_repeat; /* Several keys of one entry may have this role. */
    bool is_tuning;  /* The key limits a server, but has no part in starting or reaching it. */
    bool is_for_tls; /* It is a login setting that is about certificates, and not OAuth. */
    bool is_login_setting;
    /*
     * A later source, even a project's, may set this key on a server that keeps its secrets. So
     * this must stay false for any key that says where those secrets go.
     */
    bool is_changeable;
    bool is_users_choice; /* A later source of the user's may set this key, but no project. */
};

const struct role_traits *role_traits(enum role role);

enum transport {
    TRANSPORT_STDIO,
    TRANSPORT_HTTP,
    TRANSPORT_SSE,
    TRANSPORT_WEBSOCKET,
    TRANSPORT_OTHER,
};

enum login_state {
    LOGIN_UNUSED, /* The server is local, has its own authorization, or says `bridge: false`. */
    LOGIN_MISSING,
    LOGIN_PRESENT,
    /* There is no login yet, but a bridge can get one by client credentials. */
    LOGIN_AUTOMATIC,
    LOGIN_UNKNOWN,   /* The server's URL holds a secret that has not been fetched. */
    LOGIN_FORBIDDEN, /* A project's entry has keys that could send a token elsewhere. */
};

struct part {
    enum role role;
    const struct value *value;
    const struct value *parent; /* the map that it stands in, unless that is the entry itself */
    const struct dialect *dialect;
    double seconds;              /* of a time-out */
    const struct client *client; /* the one that it is for, if it stands under "clients" */
    bool only_narrows;           /* A project has set it on a server of the user's. */
};

typedef VECTOR(struct part) part_list;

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

/* Something written in an entry that could choose an account. */
struct account_setting {
    const char *name;  /* such as "env.AWS_PROFILE" or "args[2]" */
    const char *label; /* what the user knows it by, such as "AWS_PROFILE" or "--host" */
    const struct value *value;
};
typedef VECTOR(struct account_setting) account_setting_list;

/* A server never changes once it is resolved. Only a served one has fields and parts. */
struct server {
    const struct entry *entry;
    enum server_status status;
    const struct value *fields; /* as in mcp.json */
    enum transport transport;
    part_list parts;         /* of two with one role, the later counts */
    const char *env_file;    /* the file that was merged under its env, if any */
    bool is_isolated;        /* The server may take nothing personal from the shell. */
    bool varies_by_folder;   /* Another folder may give the server another account. */
    string_list uninherited; /* variables that its process must not get from the client */
    VECTOR(struct use) uses;
    VECTOR(struct secret *) unfetched; /* what it needs from managers that have not been asked */
    account_setting_list settings;     /* only of one that is withheld or needs review */
    enum login_state login;
    struct secret *token; /* the access token, with LOGIN_PRESENT; it is in no field */
};

typedef VECTOR(struct server) server_list;

/* The part in that role that holds for every client, or NULL. */
const struct part *server_part(const struct server *server, enum role role);
const struct value *server_value(const struct server *server, enum role role);

/* Whether it has a login, or makes one by itself. */
bool server_uses_login(const struct server *server);

/* The names of the variables that the server needs and that are not set. */
string_list server_missing_names(const struct server *server);

/* Like "timeout" or "oauth.clientId". */
const char *part_label(const struct part *part);

const char *server_status_name(enum server_status status);

/* What a remote server's entry adds to TLS. Each string is NULL where it has none. */
struct tls_files {
    const char *authority; /* certificates to trust beside the system's */
    const char *certificate;
    const char *key;
    const char *passphrase;
};

/* Reads Hermes's keys, with the paths as written. `ssl_verify: false` has no effect. */
struct tls_files server_tls_files(const struct server *server);
