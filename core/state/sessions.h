/*
 * Sessions and their settings, as the state folder stores them.
 *
 * A session is a name for a directory and a choice of profile and files. One that ends with a
 * process counts as absent (-ENOENT) from the moment that the process has ended, although its
 * record is deleted only later. A damaged one (-EUCLEAN) can be listed and removed, and nothing
 * else.
 */
#pragma once

#include "core/state/state.h"

/* A session's five settings. A mount's or a command's flags have the same shape. */

enum setting {
    SETTING_CWD,
    SETTING_OVERRIDE,
    SETTING_PROFILE,
    SETTING_SOURCES,
    SETTING_ENV_FILES,
    SETTING_COUNT,
};

struct settings {
    const char *value[SETTING_COUNT]; /* NULL where unset; a list has one path a line */
    bool no_env;
    bool folder_is_unknown; /* The client has named no folder, so the cwd is only a guess. */
    /* Nobody named the profile: `run` found it in force at its start, and fixed it. */
    bool profile_is_implicit;
    /* The implicit profile of the session that this one was made in. A folder rule overrides it. */
    const char *inherited_profile;
};

const char *setting_name(enum setting setting);

/* An empty value unsets. A bad one fails with -EINVAL and changes nothing. */
int settings_set(struct settings *settings, enum setting setting, struct text value);

/* The setting as its file reads: the value and a newline, or nothing. */
const char *settings_file_content(const struct settings *settings, enum setting setting);

/* Applies a write to that file: it replaces whatever stands from `offset` on. */
int settings_write(struct settings *settings, enum setting setting, size_t offset,
                   struct text written);

string_list settings_paths(const struct settings *settings, enum setting setting);

/* Fills what is unset from `fallback`. */
void settings_fall_back(struct settings *settings, const struct settings *fallback);

/* Gives what a nested session takes from an outer one: the profile, sources and env-files. */
struct settings settings_inheritance(const struct settings *settings);

bool profile_name_is_valid(struct text name);

struct session {
    struct settings settings;
    struct process_id owner; /* the session ends with this process, if any */
    /* the process that has the session's environment and directory, if any */
    struct process_id holder;
    struct pid_scope pid_scope; /* where those two ids are valid */
    const char *client;         /* the client that `run` started, or NULL */
    bool made_by_hook;
    /*
     * The client will move to a worktree of its own choice, so each server's own directory counts
     * in place of the cwd.
     */
    bool follows_client;
};

/* The bytes that a session is stored as. */
struct text session_encode(const struct session *session);

/* Fails with -EUCLEAN unless the record is whole and valid. */
int session_decode(struct text record, struct session *session);

/* How the ids of the sessions that `link` makes start. */
#define LINK_SESSION_PREFIX "link-"

bool session_id_is_valid(const char *id);

/* Like "run-4242-1700": unique to a process for as long as the machine is up. */
const char *session_id_for(const char *kind, struct process_id process);

const char *session_record_path(const struct state *state, const char *id);

int session_load(const struct state *state, const char *id, struct session *session);
bool session_exists(const struct state *state, const char *id);

/* Fails with -EINVAL for a bad id, -EEXIST, or -EDQUOT past the limit. */
int session_create(const struct state *state, const char *id, const struct session *session);

/* Loads, calls change(), and saves unless that fails, all as one step. */
int session_update(const struct state *state, const char *id,
                   int (*change)(struct session *session, const void *context),
                   const void *context);

/*
 * This also removes the session of a run on another machine, which would otherwise keep its id for
 * good.
 */
int session_remove(const struct state *state, const char *id);

/* Removes the session if its process has ended, and leaves any other alone. */
int session_reap(const struct state *state, const char *id);

/* Gives the ids in order, and removes the sessions whose processes have ended. */
int sessions_list(const struct state *state, string_list *ids);

/*
 * The flags of a mount, kept from its start until it is unmounted. So a mount that was killed comes
 * back as it was, and meanwhile its sessions keep their profile.
 */

struct mount_record {
    struct settings settings;
    string_list fuse_options;
    const char *user_home;
    struct process_id daemon; /* It is zero if there is no record. */
};

/* All take a canonical folder. */
struct mount_record mount_record_load(const struct state *state, const char *folder);
int mount_record_save(const struct state *state, const char *folder,
                      const struct mount_record *record);
void mount_record_remove(const struct state *state, const char *folder);
