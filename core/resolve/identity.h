/*
 * The rules that keep a server from the wrong secrets: bindings, and the isolation of a profile.
 * They judge what an entry asks for, so they hold before any manager is asked.
 */
#pragma once

#include "core/resolve/lookup.h"
#include "core/resolve/stored_secrets.h"

/* One name or file that an entry asks for. */
struct demand {
    struct lookup lookup;
    const struct entry *layer; /* the entry, or the change to it, that asks */
    unsigned line;
    bool is_optional;    /* The server can start without a value. */
    struct text through; /* the name in a .env whose line expands this one, if there is one */
};

typedef VECTOR(struct demand) demand_list;

/* Set `findings` and zero the rest. It serves one render. */
struct identity_rules {
    struct findings *findings;
    stored_secret_list stored; /* It is filled when the first entry reads a file. */
    bool has_stored;
};

/* Whether this alone keeps the server off, for want of a secret. */
bool demand_is_missing_secret(const struct inputs *inputs, const struct demand *demand);

/*
 * Withholds a served server that asks for what it may not have, or lacks a secret that it must
 * have. Otherwise it warns of secrets from the shell, and lists those that the server may not
 * inherit.
 */
void identity_check(struct identity_rules *rules, const struct scope *scope, demand_list demands,
                    struct server *server);

/* Returns the project's change to the env of one of the user's local servers, or NULL. */
const struct entry *project_change_to_env(const struct entry *entry);

/* Whether a project or a sandbox could send a remote server's secrets elsewhere than its URL. */
bool server_may_be_diverted(const struct server *server);
