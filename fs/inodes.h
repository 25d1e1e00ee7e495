/*
 * What the kernel's node ids point to, and how long that lives. Any thread may call.
 *
 * Each version of a file is an inode of its own that never changes. To a reader a change looks
 * like an atomic rename, and the kernel may keep an inode's size and pages for ever.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/queue.h>

#include "core/base/digest.h"
#include "core/state/files.h"
#include "core/views/views.h"
#include "core/state/sessions.h"
#include "core/system/process.h"

enum inode_kind {
    INODE_ROOT,
    INODE_SESSIONS,
    INODE_PROCS,
    INODE_SELF,
    INODE_XATTRS,
    INODE_SESSION_DIR,
    INODE_VIEWS, /* It is a subfolder of a session's folder, such as clients/. */
    INODE_GENERATED,
    INODE_SETTING,
};

struct inode {
    enum inode_kind kind;
    struct session_dir *dir; /* It is NULL above the sessions' folders. */
    enum view_folder holds;  /* It tells a session's folder and its subfolders apart. */
};

enum dir_kind { DIR_OF_SESSION, DIR_OF_PROCESS };

/* The folder sessions/ID or procs/PID. */
struct session_dir {
    enum dir_kind kind;
    const char *name;
    LIST_ENTRY(session_dir) link;
    uint64_t serial;
    uint64_t references;    /* The kernel, its versions and the handlers hold them. */
    atomic_bool is_retired; /* Its name no longer leads to it. */
    struct inode folders[VIEW_FOLDER_COUNT];
    struct render *latest; /* This list has one for each view that has been read. */
};

struct version {
    struct inode inode;
    LIST_ENTRY(version) link;
    atomic_uint_fast64_t references;
    unsigned index;                 /* It is the number of the view or setting. */
    char server[SHA256_DIGITS + 1]; /* It is that of the view, if the view is of one server. */
    struct timespec modified;
    bool is_pending;                 /* It is empty, because a secret must first be fetched. */
    struct version *_Atomic fetched; /* A pending version shows this one, once it has been read. */
    bool has_failed;                 /* The bytes are the reason, and reading fails. */
    atomic_bool was_written;         /* The kernel's pages may differ from the bytes. */
    atomic_bool ends_mid_line;       /* The last write to this setting had no final newline. */
    size_t size;
    char bytes[];
};

/* A version, and the evidence that it is still current. */
struct render {
    struct render *next;
    TAILQ_ENTRY(render) by_use; /* It is linked while it is the view's latest. */
    atomic_bool is_watched;
    atomic_uint readers; /* So many lookups are checking it, or making its successor. */
    atomic_uint full_checks;
    atomic_uint_fast64_t quiet_epoch; /* Its stamps all held in this epoch of the input watch. */
    /* Under procs/, this covers the process's directory and environment. */
    char process_digest[SHA256_DIGITS + 1];
    atomic_uint references;
    uint64_t sequence; /* It orders renders by their start. */
    struct version *version;
    struct process_id process;
    bool is_volatile;
    uint64_t secrets_generation; /* It is 0 if the render uses no manager. */
    size_t stamps_size;
    char stamps[];
};

struct inode_table {
    pthread_mutex_t lock; /* It guards these, and each folder's `references` and `latest`. */
    void *by_name;
    /* Every one is listed, since the kernel forgets none when it unmounts. */
    LIST_HEAD(, session_dir) all;
    LIST_HEAD(, version) versions;
    TAILQ_HEAD(render_queue, render) by_use; /* The most recently read comes first. */
    atomic_size_t cached_bytes;              /* It counts the renders in `by_use`. */
    atomic_size_t dir_count;
    uint64_t next_serial;
};

/* These give a new reference, or NULL when memory runs out. */
struct session_dir *session_dir_get(struct inode_table *inodes, enum dir_kind kind,
                                    const char *name);
struct version *version_new(struct inode_table *inodes, struct inode inode, unsigned index,
                            struct text content);

void session_dir_hold(struct inode_table *inodes, struct session_dir *dir);
void session_dir_release(struct inode_table *inodes, struct session_dir *dir, uint64_t count);
struct version *version_hold(struct version *version);
void version_release(struct inode_table *inodes, struct version *version, uint64_t count);
void render_release(struct inode_table *inodes, struct render *render);

/* Drops the renders of an ended session, which would otherwise hold its folder for ever. */
void session_dir_forget_renders(struct inode_table *inodes, struct session_dir *dir);

/* These need the lock. A render that is unlisted is the caller's to release. */
struct render **session_dir_slot(struct session_dir *dir, unsigned view_number);
void render_list(struct inode_table *inodes, struct render *render);
void render_unlist(struct inode_table *inodes, struct render *render);

/* Takes the render that was read longest ago out of the cache, unless it is the only one. */
struct render *render_take_oldest(struct inode_table *inodes);

/* Takes the render out of the cache, if it is still there. */
void render_drop(struct inode_table *inodes, struct render *render);

/*
 * The name's next holder gets other node ids. The kernel marks a removed folder's inode as dead,
 * and would hand that inode on for as long as anyone has it open.
 */
void session_dir_retire(struct inode_table *inodes, enum dir_kind kind, const char *name);

/* Gives a reference to every folder, in an array to free(). It is NULL if empty or on ENOMEM. */
struct session_dir **session_dirs_snapshot(struct inode_table *inodes, size_t *count);

/* Call it only once no other thread runs. */
void inode_table_destroy(struct inode_table *inodes);

static inline struct version *version_of(struct inode *inode)
{
    return (struct version *)inode;
}

static inline struct text version_text(const struct version *version)
{
    return (struct text){version->bytes, version->size};
}

static inline struct text render_stamps(const struct render *render)
{
    return (struct text){render->stamps, render->stamps_size};
}

static inline bool inode_is_file(const struct inode *inode)
{
    return inode->kind == INODE_GENERATED || inode->kind == INODE_SETTING;
}

static inline const char *session_dir_parent_name(const struct session_dir *dir)
{
    return dir->kind == DIR_OF_SESSION ? "sessions" : "procs";
}
