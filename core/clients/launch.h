/*
 * How `run` points a client at its servers. A launcher only reads files and fills in a plan, which
 * `run` then carries out. Each client's file says why that client is launched as it is.
 */
#pragma once

#include "core/base/json.h"
#include "core/clients/writer.h"

/*
 * These read and change a client's command line. A list of flags ends with NULL, or is NULL. A
 * value may be given as --name=VALUE, --name VALUE, -xVALUE or -x VALUE.
 */

/* Puts a word directly after the program. */
void argv_prepend(string_list *argv, const char *argument);

/* Removes these flags with their values, and returns the last value or NULL. */
const char *argv_take(string_list *argv, const char *const *flags);

/* Returns that value, and removes nothing. */
const char *argv_value(string_list argv, const char *const *flags);

bool argv_has_flag(string_list argv, const char *const *flags);

/* These find and read a client's own settings. */

/* The path in that variable, which may be NULL, else the place in the user's home. */
const char *settings_path(const struct process_env *process, const char *variable,
                          const char *in_home);

/* Gives NULL if there is no such file, and a JSON null if it cannot be parsed. */
json_t *settings_read(const char *path);

/* This is the same for a config that is at hand. The path only tells its format. */
json_t *settings_parse(const char *path, struct text content);

/* The map under that key, or NULL if there is anything else. */
json_t *settings_map(const json_t *settings, const char *key);

struct named_text {
    const char *name;
    struct text text;
};

/*
 * The descriptor under which a client can inherit the run's folder. The number is high because
 * Node.js closes low ones for its children, and Gemini CLI restarts itself as a child.
 */
enum { RUN_FOLDER_FD = 217 };

struct launch {
    const struct client *client;
    const struct process_env *process; /* that the command starts with */
    const char *workspace;             /* that the client will work in */
    const char *tag;                   /* unique to this run */
    const char *run_folder;
    string_list user_files; /* the client's own user-level files that it reads in this run */
    /* The launch file's path in the mount. It is NULL with no mount, or once `file` is changed. */
    const char *mounted_file;
    json_t *file;         /* the launch file's content */
    json_t *servers;      /* the map of servers in that */
    struct table written; /* the name of each -> struct written_server */

    /* The rest is the plan. */
    string_list argv;
    VECTOR(struct named_text) variables;
    VECTOR(struct named_text) files; /* kept in memory, and reached through the run's folder */
    const char *link;                /* a symlink to keep in the client's folder while it runs */
    const char *link_target;
    bool hands_over_folder; /* the client inherits the run's folder as RUN_FOLDER_FD */
    string_list remarks;    /* for the user */
};

/* Whether the entry of that name holds a secret. */
bool launch_exposes(const struct launch *launch, const char *name);

/* Whether our server of that name is read from that very file. */
bool launch_comes_from(const struct launch *launch, const char *name, const char *path);

/*
 * Gives our server a name that is in neither `taken` nor our own file, and returns it. With a
 * `path`, it tells the user that the entry of the old name in that file is switched off, which the
 * caller must see to. A JSON null for `taken` means that the client's names cannot all be known.
 */
const char *launch_rename(struct launch *launch, const char *name, const json_t *taken,
                          const char *path);

/* Both give the client a file in memory, and return the path that it can read it at. */
const char *launch_add_file(struct launch *launch, const char *name, struct text content);
const char *launch_add_json(struct launch *launch, const char *name, const json_t *content);

/* The path of the launch file: in the mount if that is still right, and else in memory. */
const char *launch_config(struct launch *launch);

/* This is for a client that reads only one config: our servers are added to the user's `own`. */
const char *launch_config_over(struct launch *launch, const char *own);

/* Whether a flag's value is a config itself, and not the path of one. */
bool is_inline_config(const char *value);

/* This is settings_read() for such a value. It takes NULL. */
json_t *launch_read_config(const struct launch *launch, const char *value);

void launch_set(struct launch *launch, const char *variable, const char *value);
#define launch_remark(launch, ...) string_list_add(&(launch)->remarks, format(__VA_ARGS__))

/* The workspace and the folders above it, nearest first, as far as / or the git root. */
enum reach { UP_TO_ROOT, UP_TO_GIT_ROOT };
string_list launch_folders_upward(const struct launch *launch, enum reach reach);

/* Of the words that are neither a flag nor its value, the one with this index. It is "" if none. */
const char *launch_operand(const struct launch *launch, size_t index);
