/* Giving a secret its value, and taking it away. */
#pragma once

#include "cli/edit/secret_store.h"

/* `store` is the word after --store, or NULL. Each of these fails after a message. */

/* Stores the value, saves the files, and deletes the item that the name had in another store. */
enum exit_status secret_put(struct config_edit *config, const char *store, const char *name,
                            struct text value);

/* Reads the value from stdin or the terminal, and only then locks the home folder, briefly. */
enum exit_status secret_set(const struct invocation *invocation, const char *store,
                            const char *name);

/* The same as a question at the terminal, which the user may skip. */
enum exit_status secret_ask(const struct invocation *invocation, const char *store,
                            const char *name, const char *purpose, bool *is_set);

/* Removes the name's value or link, and any item that we made for it. Its binding stays. */
enum exit_status secret_remove(struct config_edit *config, const char *name);

/* Saves the files, and drops the name from the daemons' caches. */
enum exit_status secret_save(struct config_edit *config, const char *name);

/* Says whom the name stays bound to, if it is bound. */
void secret_tell_of_binding(const struct config_edit *config, const char *name);

/* The command that sets the name in the invocation's profile, for a message. */
const char *secret_set_command_line(const struct invocation *invocation, const char *name);
