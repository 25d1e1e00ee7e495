/* A process's variables, and the folders that they name. */
#pragma once

#include "core/base/table.h"

struct environment {
    struct table values; /* name -> const char * */
    struct text block;   /* the bytes that it was read from, if any */
};

/* Takes a block: NAME=value entries that each end in NUL, as /proc gives them. */
struct environment environment_from_block(struct text block);
struct environment environment_of_this_process(void);

/* Appends NAME=value and its NUL to a block, unless the value is NULL. */
void environment_block_add(struct buffer *block, const char *name, const char *value);

/* Takes an object of strings. Any other value, or NULL, gives an empty environment. */
struct environment environment_from_json(json_t *object);

/* Gives the variables as NAME=value, for a new process. */
string_list environment_entries(const struct environment *environment);

void environment_set(struct environment *environment, const char *name, const char *value);
void environment_add_all(struct environment *environment, const struct environment *more);
void environment_add_missing(struct environment *environment, const struct environment *more);

/* Appends to PATH each folder of `more` that it lacks. `more` is a list like PATH, or NULL. */
void environment_extend_path(struct environment *environment, const char *more);

const char *environment_get(const struct environment *environment, struct text name);

/* This is environment_get(), except that an empty value counts as unset. */
const char *environment_setting(const struct environment *environment, const char *name);

/* HOME, else the user's passwd entry. */
const char *environment_home(const struct environment *environment);

/* An XDG folder: the variable if it is absolute, else `fallback` in the home. */
const char *environment_folder(const struct environment *environment, const char *name,
                               const char *fallback);

/* The folder of this name among mcpconf's own under XDG_DATA_HOME. */
const char *environment_data_folder(const struct environment *environment, const char *name);
