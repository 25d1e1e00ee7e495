/* One table describes the secret managers. Each calls the manager's own program. */
#pragma once

#include "core/system/environment.h"

struct secret;

struct manager {
    const char *name; /* and its addresses start with NAME:// */
    /* Patterns for the variables that its program needs, and by which it chooses an account. */
    const char *const *own_variables;
    bool unlocks_once;   /* so one call goes first, and the others find it unlocked */
    size_t most_at_once; /* 0 for no limit of its own */
    bool has_accounts;   /* A secret may name one. */
    bool follows_file;   /* its address names a file */
    const char *const
        *headless_auth_variables; /* if given, the daemon asks only with one of these set */
    const char *if_missing;       /* the cure for a program that is not installed */
    const char *if_silent;        /* what a failure without a word means */

    /* NULL if no program is needed. Secrets with the same command share one call. */
    string_list (*command)(const struct secret *secret);

    /* If given, this adjusts the environment of its program. */
    void (*prepare)(struct environment *environment);

    /* Turns the output into the value, or returns why it cannot. NULL takes it as it is. */
    const char *(*extract)(const struct secret *secret, struct text *output);

    /* For a manager that is a store too: the address for a name, and the commands that change it.
     */
    const char *(*address_for)(const char *profile, const char *name);
    string_list (*store_command)(const char *address);
    string_list (*remove_command)(const char *address);
    size_t longest_value; /* 0 for no limit of its own */
    bool holds_one_line;
};

extern const struct manager keyring_manager, pass_manager, op_manager, sops_manager, file_manager,
    env_manager, command_manager, login_manager;

/* Moves past the scheme. Returns NULL if no manager has it. */
const struct manager *manager_for_address(struct text *address);

/* Returns NULL for "env" too, since as the name of a store that means the .env file. */
const struct manager *manager_named(const char *name);

/* For messages. */
const char *manager_schemes(void);

void drop_final_newline(struct text *text);
