/* A server's own settings, in one profile or under one folder rule. A NULL rule is the profile. */
#pragma once

#include "core/config/masking.h"
#include "core/edit/profile_edit.h"

/* Where a server's entry is written, or would be. */
struct entry_target {
    struct saved_file *file;
    const char *const *path;
};

/* With NULL for the name, it gives the map of all servers there. */
struct entry_target entry_target(const struct config_edit *config, const char *rule,
                                 const char *name);

/* The path to a key of the entry, such as "enabled" or "tools/include". */
const char *const *target_path(struct entry_target target, const char *key);

/* The entry's last layer from a folder rule with a command, URL or `env`, or else NULL. */
const struct entry *layer_of_rule(const struct entry *entry);

/*
 * Sets a setting such as "env.TEAM", "headers.X-Team", "args[2]" or "url". A later layer can change
 * only `env`, so for any other the whole entry is copied there first.
 */
void setting_put(const struct config_edit *config, const char *rule, const struct entry *entry,
                 const char *setting, const char *value);

/*
 * Marks a setting's references as shown, and its likely secrets as hidden. The result is empty if
 * the references cannot be read.
 */
struct marked_text setting_marked(struct text value, unsigned syntax, const struct place *place);

/* Whether a value that the user gives for a variable, header or flag belongs in a store. */
bool setting_is_secret(const char *label, const char *value);

/*
 * The name to store it under, which no other setting has. The server is one of the config's, and
 * `setting` is as in "env.TOKEN".
 */
const char *setting_secret_name(const struct config_edit *config, const char *rule,
                                const struct server *server, const char *setting,
                                const char *label);
