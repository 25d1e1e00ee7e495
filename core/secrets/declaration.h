/* A name under `secrets` in mcpconf.yaml, and how its value is had. */
#pragma once

#include <stdint.h>

#include "core/config/own_file.h"
#include "core/secrets/binding.h"
#include "core/secrets/manager.h"

struct secret {
    const char *name;
    struct position at;
    const struct manager *manager; /* NULL if it cannot be understood; then `failure` says why */
    const char *address;           /* what follows the scheme */
    const char *account;           /* NULL for the manager's current one */
    string_list command;           /* that of a command secret */
    string_list passed_variables;  /* that its program may see although they look like secrets */
    const char *user_home;
    double ttl_seconds;     /* negative unless stated */
    double timeout_seconds; /* likewise */
    int64_t good_until;     /* in seconds since 1970, for a value that expires; else 0 */

    /* At most one of these, once it has been asked for. */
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

/* The command that stores a value under this name, for a message. */
const char *secret_set_in_profile(const char *name, const char *profile);

/* The file that a file:// or sops:// address names, from the folder of its mcpconf.yaml. */
const char *secret_path(const struct secret *secret);
