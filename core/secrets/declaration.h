/* A name under `secrets` in mcpconf.yaml: how its value is had, and who may be given it. */
#pragma once

#include "core/base/url.h"
#include "core/config/own_file.h"
#include "core/system/environment.h"

struct caller;
struct secret;

/* A way to a secret's value. managers.c has one for each scheme, and most call another program. */
struct manager {
    const char *name; /* Its addresses start with NAME://. */
    /* Patterns for the variables that its program needs, and by which it chooses an account. */
    const char *const *own_variables;
    /* It may ask for a passphrase, so one call goes first and the others find it unlocked. */
    bool unlocks_once;
    size_t most_at_once; /* 0 for no limit of its own */
    bool has_accounts;   /* A declaration may name an `account`. */
    bool follows_file;   /* Its address names a file, whose change makes it fetch anew. */
    /* If given, it needs a terminal unless one of these is set, so the daemon does not ask it. */
    const char *const *headless_auth_variables;
    const char *if_missing; /* the cure for a program that is not installed */
    const char *if_silent;  /* what it means if the program fails and prints nothing */

    /*
     * Gives the command that prints the value, and is NULL if no program is needed. Secrets with
     * the same command share one call.
     */
    string_list (*command)(const struct secret *secret);

    /* If given, this adjusts the environment of its program. */
    void (*prepare)(struct environment *environment);

    /* Turns the output into the value, or returns why it cannot. NULL takes it as it is. */
    const char *(*extract)(const struct secret *secret, struct text *output);

    /* The rest is for a manager that mcpconf can store values in. */
    const char *(*address_for)(const char *profile, const char *name);
    string_list (*store_command)(const char *address);
    const char *const *remove_words; /* The address follows them. */
    /* Whether it surely has no such item. It never asks to be unlocked. */
    bool (*lacks)(const struct caller *caller, const struct secret *item);
    size_t longest_value; /* 0 for no limit of its own */
    bool holds_one_line;
};

extern const struct manager keyring_manager, pass_manager, op_manager, sops_manager, file_manager,
    env_manager, profile_manager, command_manager, login_manager;

/* Where pass keeps its entries. */
const char *pass_store_folder(const struct environment *environment);

/* Moves past the scheme. Returns NULL if no manager has it. */
const struct manager *manager_for_address(struct text *address);

/* Returns NULL for "env" too, since as the name of a store that means the .env file. */
const struct manager *manager_named(const char *name);

/* Lists the schemes, for a message. */
const char *manager_schemes(void);

/* The `servers` and `hosts` of a name under `secrets`, which say who may be given its value. */
struct binding {
    const char *name;
    struct position at;
    string_list servers;
    string_list hosts; /* patterns for url_host_matches() */
};

/* A server, as far as a binding asks about it. */
struct recipient {
    const struct text *name; /* It is NULL for a project's entry, which could take any name. */
    const struct url *url;   /* It is NULL unless all that the server is given goes to this URL. */
};

/* Whether a name's declaration has a binding. */
bool binding_is_in(const struct node *declaration);

bool binding_allows(const struct binding *binding, const struct recipient *recipient);

/* Like "your server github and the host api.github.com". */
const char *binding_label(const struct binding *binding);

/* One declared secret: how to get it and, once it has been asked for, the outcome. */
struct secret {
    const char *name;
    struct position at;
    const struct manager *manager; /* NULL if it cannot be understood; then `failure` says why */
    const char *address;           /* what follows the scheme */
    const char *account;           /* NULL for the manager's current one */
    /* the words under `command`, if it has that in place of an address */
    string_list command;
    /* variables that its program may see although they look like secrets */
    string_list passed_variables;
    /* With profile://, that profile. The other members then say where that one keeps the value. */
    const char *shared_from;
    const char *user_home;
    double ttl_seconds;     /* negative unless stated */
    double timeout_seconds; /* negative unless stated */
    int64_t good_until;     /* in seconds since 1970, for a value that expires; else 0 */

    /* The outcome is one of these two. Neither is set before the secret is asked for. */
    struct text value;
    const char *failure;
};

typedef VECTOR(struct secret *) secret_list;

struct declared_secrets {
    struct table secrets;  /* name -> struct secret, for each name that says where its value is */
    struct table bindings; /* name -> struct binding */
};

struct declared_secrets secrets_declared_in(const struct own_file *file, const char *user_home,
                                            struct findings *findings);

bool secret_is_resolved(const struct secret *secret);

/* The cure for a name that the profile has no value for. */
const char *cure_by_setup(const char *name, const char *profile);

/* The file that a file:// or sops:// address names, from the folder of its mcpconf.yaml. */
const char *secret_path(const struct secret *secret);
