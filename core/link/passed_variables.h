/* The variables that a linked entry carries, since its client would not pass them on to `exec`. */
#pragma once

#include "core/link/linked_file.h"

/* Adds to the entry those that the offer's server reads from the shell. */
void carry_servers_variables(const struct client *client, const struct offer *offer, json_t *entry);

/* Adds those that tell `exec` where things are, going by the environment of this command. */
void carry_surroundings(const struct link_home *home, const struct client *client,
                        const struct offer *offer, json_t *entry);

/* The entry's other variables, which the user must have added. NULL if there are none. */
json_t *variables_not_carried(const struct client *client, json_t *entry);

/* The folders of this PATH that a desktop's may lack, for MCPCONF_PATH. NULL if there are none. */
const char *carried_path(const struct process_env *process);

/* Appends to the list under the key, unless it has the name. */
void list_name_once(json_t *entry, const char *key, const char *name);
