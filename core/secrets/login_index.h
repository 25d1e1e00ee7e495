/*
 * Which OAuth logins exist, and which one a server has. It needs no network, so the daemon can use
 * it.
 *
 * A login has two parts. Its record has the tokens, and lies in a store (core/oauth/record.h). Its
 * entry is a small file that holds no secret: it names that store, and says when the tokens expire.
 * The entry is replaced at every login and refresh and removed at a logout, so its stamp tells a
 * reader of all three. docs/formats.md has the format.
 */
#pragma once

#include "core/config/server.h"
#include "core/secrets/declaration.h"

/* Whose login it is. If any of these differs, it is another login. */
struct login_key {
    const char *config_home;
    const char *profile;
    struct text server;
    struct text url; /* resolved, so it may hold a secret */
};

/* In seconds since 1970. Both are 0 if the authorization server gave no lifetime. */
struct token_lifetime {
    int64_t renews; /* from then on, the next use refreshes the token */
    int64_t expires;
};

struct login_entry {
    const char *id;
    const char *server;
    const char *profile;
    const struct manager *store; /* NULL for a file beside the entry */
    const char *item;            /* the record's name in that store */
    /* how many items the record takes there, since a keyring's are small */
    size_t parts;
    const char *instance; /* random, and the same from a login to its logout */
    const char *revision; /* random, and new each time that the tokens change */
    const char *issuer;   /* the authorization server; NULL in an entry of 0.3.0 */
    const char *account;  /* what that server calls the user; NULL if it did not say */
    struct token_lifetime lifetime;
    bool is_renewable;
};

typedef VECTOR(struct login_entry) login_list;

/* The folder of all logins, under the XDG_DATA_HOME of this environment. */
const char *logins_folder(const struct environment *environment);

/* A digest of the key, which may stand on a command line. */
const char *login_id(const struct login_key *key, const struct environment *environment,
                     struct files *files);
bool login_id_is_valid(const char *id);

enum login_file {
    LOGIN_ENTRY,
    LOGIN_RECORD,       /* the tokens, with the store `env` */
    LOGIN_WANTED_SCOPE, /* what the server has asked a bridge for */
    LOGIN_LOCK,         /* held by whoever reads or changes the record */
    LOGIN_BROWSER_LOCK, /* held while `login` waits for the user */
    LOGIN_WAKER,        /* the FIFO that wakes bridges at a login or a logout */
    LOGIN_DRAFT,
};

const char *login_path(const char *folder, const char *id, enum login_file file);

/*
 * Fails with -ENOENT if there is no such login, -EPROTO for an entry of a later version, and
 * -EUCLEAN for a damaged one.
 */
int login_entry_read(const char *folder, const char *id, struct files *files,
                     struct login_entry *entry);

/* The command that makes this login, for a message. */
const char *login_command_line(const char *server, const char *profile);

/* What a login's token is called in the access log, and where it is masked. */
const char *login_secret_name(const char *server);

/* Where the tokens are, for a message. */
const char *login_store_label(const struct login_entry *entry);

/* The caller holds LOGIN_LOCK. */
int login_entry_write(const char *folder, const struct login_entry *entry);

/* The readable entries of one home folder, by profile and then by server. */
login_list login_entries(const char *config_home, const struct environment *environment,
                         struct files *files);

/* An entry's `oauth` keys, revealed. Each string is NULL where the entry has none. */
struct oauth_settings {
    const char *client_id;
    const char *client_secret;
    const char *scope; /* with spaces between the scopes */
    const char *redirect_uri;
    const char *grant;
    const char *issuer;
    const char *resource;           /* "false" sends none */
    const struct value *parameters; /* extra ones, for the address that the browser opens */
    bool assumes_pkce;
};

/* All that a bridge or `login` must know of a remote server to find, use or make its login. */
struct login_request {
    const char *folder; /* logins_folder() of the session */
    const char *id;     /* login_id() */
    const char *profile;
    const char *server;
    const char *url;
    struct oauth_settings settings;
    struct tls_files tls; /* for the server and its authorization server, with whole paths */
};

bool client_credentials_are_used(const struct oauth_settings *settings);

/* For a served remote server of this profile. `environment` is the session's. */
struct login_request login_request_for(const struct server *server, const char *config_home,
                                       const char *profile, const struct environment *environment,
                                       struct files *files);
