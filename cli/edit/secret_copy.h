/* Taking a secret to another profile or store. Each of these fails after a message. */
#pragma once

#include "cli/edit/config_edit.h"

/* Opens another profile of the home folder, which `from` has locked. It must exist. */
bool secret_open_target(const struct config_edit *from, const char *profile,
                        struct config_edit *target);

/* Whether the name has a value to take, and if there is a target, none there. */
bool secret_check_copy(const struct config_edit *from, const struct config_edit *target,
                       const char *name);

/* Whether the name can leave its .env without changing the meaning of a line. */
bool secret_check_leaving(const struct config_edit *from, const char *name);

/*
 * Copies the name with its binding. Of an item that the user linked, only the address is copied,
 * unless `store`, the word after --store, is given.
 */
enum exit_status secret_copy(struct config_edit *from, struct config_edit *target,
                             const char *store, const char *name);

enum exit_status secret_change_store(struct config_edit *config, const char *store,
                                     const char *name);
