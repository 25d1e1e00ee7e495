/*
 * Making a client's files hold an entry for each server that it should get. An update is a
 * three-way merge: only where what mcpconf wants now differs from what it wanted last time is the
 * file changed, so all that the user or the client did there stays. Nothing is saved here.
 */
#pragma once

#include "core/link/linked_file.h"
#include "core/link/wanted.h"

enum update_kind {
    UPDATE_CHANGES, /* An entry leaves only if the command has named its server. */
    UPDATE_CHECK,   /* Any entry may leave, to tell whether the file is out of date. */
    UPDATE_ALL,     /* As `link --user`: any may leave, and what the file has lost comes back. */
};

struct update {
    enum update_kind kind;
    const struct wanted_entries *wanted;
    string_list named; /* the servers that the command line names */
};

/* Takes all of a client's files at once, since a server that one has is not added to another. */
void update_files(const linked_file_list *files, const struct update *update);

/*
 * Of an entry's keys, those that are the user's: the client's own, and any variables beside ours.
 * NULL if mcpconf has added the entry, and written all of them.
 */
json_t *users_keys_of(const struct client *client, const struct recorded_entry *entry,
                      json_t *keys);

/* Removes an entry, and keeps the user's keys for its return. If they hold a secret, it stays. */
void update_take_out(struct linked_file *file, struct recorded_entry *entry);

/*
 * Changes an entry whose original has just been recorded. From now on it calls `exec` or keeps its
 * URL, or with `import --clean` it leaves the file.
 */
void update_take_entry(struct linked_file *file, struct recorded_entry *entry,
                       const struct wanted_entry *wanted);

/* Notes the servers that the file lacks as left out by the user, so that no update adds them. */
void update_leave_out_others(struct linked_file *file, const struct wanted_entries *all);
