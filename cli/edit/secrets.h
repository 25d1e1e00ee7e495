/*
 * The steps by which commands set, copy and remove secrets, with their questions and messages.
 * `store` is the word after --store, or NULL. A failure ends the command.
 */
#pragma once

#include "cli/edit/config_edit.h"

// clang-format off
#define STORE_FLAG(name) {"store", .value = (name), .choices = store_names}
// clang-format on

enum secret_manner {
    SECRET_FOR_HERE = 1 << 0,    /* The value is for this repository alone. */
    SECRET_TELLS_USERS = 1 << 1, /* It says which servers use the name, or which name is near. */
};

/* Reads a value from stdin or the terminal. */
struct text secret_read(const char *name);

/* Locks the home folder, stores the value, and unlocks it again. */
void secret_store(const struct invocation *invocation, const char *store, const char *name,
                  struct text value, unsigned manner);

/* Asks for a value at the terminal, and stores it. Returns false if the user skips the question. */
bool secret_ask(const struct invocation *invocation, const char *store, const char *name,
                const char *purpose);

/*
 * Whether to ask about something that a profile lacks. With no terminal it is listed instead.
 * `open` collects the items of one command, so that it asks about nothing twice.
 */
bool open_item_is_to_ask(struct table *open, const struct result *result, const char *item);

/* Asks for each name that a server needs here, and that is not set or that its store lacks. */
void secrets_ask_missing(const struct invocation *invocation, const char *store,
                         struct table *open);

/* Gives the text for a server's setting: the value, or a reference once that is stored. */
const char *setting_text(const struct config_edit *config, const char *rule,
                         const struct server *server, const char *setting, const char *label,
                         const char *value);

/* Removes the name's value or link, and any item that we made for it. Its binding stays. */
void secret_remove(struct config_edit *config, const char *name);

/*
 * Saves the files, and makes every mount drop the value that the name had. It then prints the news,
 * such as "is in pass", and whom the name stays bound to.
 */
void secret_save(struct config_edit *config, const char *name, const char *news);

enum secrets_transfer { SECRETS_COPY, SECRETS_MOVE };

/*
 * Takes the names, with their bindings, from a locked profile to `profile`. If that is NULL, they
 * only change their store. Of an item that the user has linked, only the address is copied, unless
 * `store` is given.
 */
void secrets_transfer(struct config_edit *from, const string_list *names, const char *profile,
                      const char *store, enum secrets_transfer transfer);
