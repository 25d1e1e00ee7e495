/*
 * A profile that a command edits, and where its secrets are kept: in its .env, or in a store (the
 * keyring or pass) under an address that its mcpconf.yaml names. A NULL store stands for the .env.
 *
 * Edits of the files stay in memory until the command saves them. A function that returns a string
 * gives the message for its failure, or NULL.
 */
#pragma once

#include "core/edit/document_edit.h"
#include "core/resolve/resolve.h"
#include "core/secrets/declaration.h"

struct config_edit {
    const struct invocation *invocation; /* the command that edits; only cli/ looks at it */
    struct state state;
    const char *user_home;
    struct result *result;         /* for the profile that is edited, as it was at the start */
    const struct profile *profile; /* that result's */
    struct saved_file *own;        /* that profile's mcpconf.yaml */
    struct saved_file *main;       /* the home folder's, with the folder rules; perhaps the same */
    struct saved_file secrets;     /* the profile's .env */
};

/* With ~ for the user's home. */
const char *config_label(const struct config_edit *config, const char *path);

/* What the profile has. */

/* The name's entry under `secrets`, its `servers` and `hosts`, and its line in the .env; or NULL.
 */
struct secret *secret_declared(const struct config_edit *config, const char *name);
const struct binding *secret_binding(const struct config_edit *config, const char *name);
const struct variable *secret_env_line(const struct config_edit *config, const char *name);

/* Maps each name in the .env to its struct variable, or to NULL if a later line unsets it. */
const struct table *secret_env_lines(const struct config_edit *config);

/* The address with its scheme, or NULL for a command or a declaration that is not understood. */
const char *secret_address(const struct secret *secret);

/* The item that `secret set` or `import` made for this name, or NULL. Any other is the user's. */
const struct secret *secret_store_item(const struct config_edit *config, const char *name);

/* Whether the .env has a value for the name, or mcpconf.yaml says where that is. */
bool secret_is_stored(const struct config_edit *config, const char *name);

/* The names that are stored, followed by those that have only a binding. */
string_list secret_names(const struct config_edit *config);

enum names_wanted { ALL_NAMES, MISSING_NAMES /* those that are needed, and not set */ };

/* Maps each such name to the list of the servers that refer to it, except for disabled ones. */
json_t *secret_users(const struct result *result, enum names_wanted wanted);

/* The name under which a profile keeps one rule's own value, such as IN_API_3F2A_TOKEN. */
const char *secret_name_in_folder(const char *rule, const char *name);

/* The message for a name that the profile lacks, with a "did you mean". */
const char *secret_unknown(const struct config_edit *config, const char *name);

/* Choosing a store. */

extern const char *const store_names[];

/* The store of --store, else the profile's `store` key, else the home folder's, else the .env. */
const char *store_for_new(const struct config_edit *config, const char *flag,
                          const struct manager **store);

const char *secret_store_label(const struct config_edit *config, const struct manager *store);

/* Editing the files. */

/*
 * Makes the name come from this address, or with NULL from none. Its `servers` and `hosts` always
 * stay, and so do the options that still apply.
 */
void secret_store_link(struct config_edit *config, const char *name, const char *address);

/* Puts the value in the .env, or else links the name to its item in the store. */
void secret_store_prepare(struct config_edit *config, const struct manager *store, const char *name,
                          struct text value);

/* Calling a store. Each change reaches every mount at its next open. */

/* Says why the keyring, pass or another profile gives no value for a secret. Takes NULL. */
const char *secret_store_lacks(const struct config_edit *config, const struct secret *secret);

/*
 * On a second machine, mcpconf.yaml names an item with the id of the first one's home folder. If
 * the store has no such item, this makes that address ours, so that one file serves both machines.
 */
void secret_store_adopt(const struct config_edit *config, const struct manager *store,
                        const char *name);

/* Puts the value in the store, and reads it back. There is nothing to do for the .env. */
const char *secret_store_value(const struct config_edit *config, const struct manager *store,
                               const char *name, struct text value);

/* Takes what secret_store_item() gave. */
const char *secret_delete_item(const struct config_edit *config, const struct secret *item);

/* Makes every mount fetch the secret anew. Takes NULL. */
const char *secret_outdate(const struct config_edit *config, const struct secret *secret);
