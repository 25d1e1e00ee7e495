/* Which entries `--clean` and `--link` must leave as they are, lest their client lose something. */
#pragma once

#include "core/link/planned.h"

/* A reason in a few words, or NULL. `resolved` is the entry's own server. */
const char *why_it_stays(const struct import_plan *plan, const found_list *found,
                         const struct imported_entry *imported, const struct server *resolved);

/* Whether it is a remote server with no secret and no reference, so its client can connect by
 * itself. */
bool needs_no_bridge(const struct imported_entry *imported, const struct server *resolved);
