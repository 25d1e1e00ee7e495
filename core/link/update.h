/* Making a client's files hold an entry for each server that it should get. Nothing is saved here.
 */
#pragma once

#include "core/link/link_home.h"

/* Takes all of configs_to_update() at once, since a server that one has is not added to another. */
void configs_update(const config_list *configs, enum update_kind kind);

/* Notes in the entry's record how things stand now. */
void entry_note_offer(struct recorded_entry *entry, const struct client *client,
                      const struct offer *offer);

/* The entry's offer. It follows a server that was renamed, and then changes `server`. */
struct offer entry_offer(const struct client_config *config, struct recorded_entry *entry);

/* Whether the file has the entry as its record says, and the user has not made it their own. */
bool entry_is_intact(struct client_config *config, const struct recorded_entry *entry);

/* Notes every server that the file lacks as left out, so that only a later one is added. */
void config_leave_out_others(struct client_config *config);
