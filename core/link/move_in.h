/*
 * The last step of `import --link` and `--clean`: changing the entries that the import has taken.
 */
#pragma once

#include "core/link/import_plan.h"
#include "core/link/update.h"

/*
 * All that this step needs of the plan. Each of `files` has its "path", its "client" and the
 * "entries" to move. It says whether it "has_backups" that change with it, and whether it
 * "has_links": entries that call `exec`, or will.
 */
struct moves {
    enum import_aim aim;
    const char *profile; /* that has the servers and their secrets */
    const json_t *files;
    struct table name_of_value; /* for each literal secret of the entries */
    json_t *values;             /* the same, by their names */
};

/*
 * Makes the moves, and rewinds the arena to a mark from before the plan, which for thousands of
 * servers is large. The plan must not be used afterwards.
 */
struct moves moves_of(const struct import_plan *plan, struct arena_mark mark);

/* One of the moves' `files`, with the servers that mcpconf.yaml has now that it is saved. */
struct file_move {
    const struct moves *moves;
    const json_t *planned;
    const struct profile_servers *servers;
    struct wanted_entries wanted;
};

/*
 * Edits the file, or a backup of it. In the file itself, an entry that has changed since the plan
 * was made stays, with a remark. In a backup any entry of that name is changed, since an older
 * version of it may hold a token too.
 */
void move_in(struct linked_file *file, const struct file_move *move);
