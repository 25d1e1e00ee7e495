/*
 * Which OAuth logins exist. Each has one small file here that holds no secret: it names the store
 * with the tokens, and says when they expire. The file is replaced at every login and refresh and
 * removed at a logout, so its stamp tells a reader of all three. docs/logins.md has the format.
 */
#pragma once

#include <stdint.h>

#include "core/state/files.h"
#include "core/secrets/manager.h"
#include "core/system/environment.h"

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
    size_t parts;                /* how many items it takes there */
    const char *instance;        /* random, and the same from a login to its logout */
    const char *revision;        /* random, and new each time that the tokens change */
    struct token_lifetime lifetime;
    bool is_renewable;
};

typedef VECTOR(struct login_entry) login_list;

/* The folder of all logins, under the XDG_DATA_HOME of this environment. */
const char *logins_folder(const struct environment *environment);

/* A digest of the key, which may stand on a command line. */
const char *login_id(const struct login_key *key, struct files *files);
bool login_id_is_valid(const char *id);

enum login_file {
    LOGIN_ENTRY,
    LOGIN_RECORD,       /* the tokens, with the store `env` */
    LOGIN_WANTED_SCOPE, /* what the server has asked a bridge for */
    LOGIN_LOCK,         /* held by whoever reads or changes the record */
    LOGIN_BROWSER_LOCK, /* held while `login` waits for the user */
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

/* Only for the holder of LOGIN_LOCK. */
int login_entry_write(const char *folder, const struct login_entry *entry);

/* The readable entries of one home folder, by profile and then by server. */
login_list login_entries(const char *folder, const char *config_home, struct files *files);
