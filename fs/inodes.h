/*
 * What the kernel's node ids point to, and how long that lives. Any thread may call.
 *
 * A version is a file's bytes at one time. Each is an inode of its own that never changes, so to a
 * reader a change looks like an atomic rename, and the kernel may keep an inode's size and pages
 * for ever.
 *
 * A node id is the address of a struct inode. The kernel holds a reference for each lookup, until
 * it sends FORGET. A version holds one to its session's folder.
 */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "core/views/views.h"

enum inode_kind {
    /* There is one inode of each of these kinds, and it lives for ever. */
    INODE_ROOT,
    INODE_SESSIONS,
    INODE_PROCS,
    INODE_SELF,
    INODE_XATTRS,
    /* These are in a struct session_dir. */
    INODE_SESSION_DIR,
    INODE_VIEWS, /* It is a subfolder, such as clients/. */
    /* These are in a struct version. */
    INODE_GENERATED,
    INODE_SETTING,
    INODE_LISTING, /* The entries of an open folder are kept like a file's bytes. */
};

struct inode {
    enum inode_kind kind;
    unsigned index;          /* It is the number of the view, the setting or the view_folder. */
    struct session_dir *dir; /* It is NULL outside the sessions' folders. */
};

enum dir_kind { DIR_OF_SESSION, DIR_OF_PROCESS };

/* The folder sessions/ID or procs/PID. */
struct session_dir {
    enum dir_kind kind;
    const char *name;
    LIST_ENTRY(session_dir) link;
    uint64_t serial;
    atomic_uint_fast64_t references;
    atomic_bool is_retired; /* The session was removed, so its name no longer leads here. */
    struct inode folders[VIEW_FOLDER_COUNT];
    struct render *latest; /* renders.c lists here one render for each view that has been read. */
};

struct version {
    struct inode inode;
    LIST_ENTRY(version) link;
    atomic_uint_fast64_t references;
    struct timespec modified;
    bool is_pending;                 /* It is empty, because a secret must first be fetched. */
    struct version *_Atomic fetched; /* A pending version shows this one, once it has been read. */
    bool has_failed;                 /* The bytes are the reason, and reading fails. */
    atomic_bool was_written;         /* The kernel's pages may differ from the bytes. */
    atomic_bool ends_mid_line;       /* The last write to this setting had no final newline. */
    struct text content;
};

/* These give a new reference. Like an arena's allocation, they abandon the work on ENOMEM. */
struct session_dir *session_dir_get(enum dir_kind kind, const char *name);
struct version *version_new(struct inode inode, struct text content);

/* These add a reference to one that the caller has already, and take no lock. */
struct inode *inode_hold(struct inode *inode);
struct version *version_hold(struct version *version);

void inode_release(struct inode *inode, uint64_t count);
void version_release(struct version *version); /* It takes NULL. */

/* Trades a reference to one folder for one to the next. NULL comes before and after them all. */
struct session_dir *session_dir_next(struct session_dir *dir);
size_t session_dir_count(void);

/*
 * Parts a folder from its name, so that the next session of that name gets other node ids. The
 * kernel takes a removed folder's inode for dead, and would hand it on for as long as anyone has it
 * open.
 */
void session_dir_retire(struct session_dir *dir);

/* Whether the session or the process still exists. It allocates. */
bool session_dir_exists(enum dir_kind kind, const char *name);

/* The folder's path, from the root of the filesystem. */
const char *session_dir_path(const struct session_dir *dir);

/* The kernel forgets no inode when it unmounts, so this wipes the versions that are left. */
void versions_wipe(void);
