/* The part of `import` that changes a client's file: wrapping its entries, or taking them out. */
#pragma once

#include "core/link/extract.h"
#include "core/link/linked_file.h"

struct moving {
    bool cleans;                              /* The entries are taken out, and not wrapped. */
    const char *profile;                      /* that has the servers and their secrets */
    const struct secret_extractor *extractor; /* with every literal secret of the entries */
};

/* Whether the plan lets the entry move. One that needs no bridge is only recorded. */
bool is_to_move(const struct found_server *server);

/*
 * Edits the found file, or a backup of it. In the file itself, an entry that has changed since it
 * was found stays, with a remark. In a backup the name is enough: an older version may hold a
 * token.
 */
void config_move(struct client_config *config, const struct found_file *found,
                 const struct moving *moving);
