/* Where a secret's value is put: the profile's .env, the keyring or pass. */
#pragma once

#include "cli/edit/config_edit.h"
#include "core/secrets/declaration.h"

// clang-format off
#define STORE_FLAG(name) {"store", .value = (name), .complete = complete_stores}
// clang-format on
completer complete_stores;

/* NULL stands for the .env. False after a message about wrong usage. */
bool secret_store_named(const char *name, const struct manager **store);

/* The store of --store, else the profile's `store` key, else the home folder's, else the .env. */
bool secret_store_choose(const struct config_edit *config, const char *flag,
                         const struct manager **store);

const char *secret_store_label(const struct config_edit *config, const struct manager *store);

/*
 * Edits mcpconf.yaml so that the name comes from this address, or with NULL from none. Its
 * `servers` and `hosts` always stay, and so do the options that still apply.
 */
void secret_store_link(struct config_edit *config, const char *name, const char *address);

/* Edits the home's texts: the .env, or the name's link to the store. Touches no file and no store.
 */
void secret_store_prepare(struct config_edit *config, const struct manager *store, const char *name,
                          struct text value);

/* Puts the value in a manager, and reads it back. False after a message. Takes NULL for the .env.
 */
bool secret_store_send(const struct config_edit *config, const struct manager *store,
                       const char *name, struct text value);

/* The item that `secret set` or `import` made for this name, or NULL. Any other is the user's. */
const struct secret *secret_store_item(const struct config_edit *config, const char *name);

/* Asks the keyring or pass for a declared secret, and says why it gave none. Else NULL. Takes NULL.
 */
const char *secret_store_lacks(const struct config_edit *config, const struct secret *secret);

/*
 * On a second machine, mcpconf.yaml names an item with the first one's mark. If the store has no
 * such item, this makes that address ours, so that one file goes on serving both machines.
 */
void secret_store_adopt(const struct config_edit *config, const struct manager *store,
                        const char *name);

/* Takes such an item. False after a message. */
bool secret_store_delete(const struct config_edit *config, const struct secret *item);
