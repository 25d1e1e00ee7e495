/* A session's five settings. A mount's or a command's flags have the same shape. */
#pragma once

#include "core/base/text.h"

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
    bool profile_is_implicit;      /* `run` fixed the one that was in force */
    const char *inherited_profile; /* an outer session's implicit one, which a folder rule beats */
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

/* Only the profile, sources and env-files: what a nested session takes from the outer one. */
struct settings settings_inheritance(const struct settings *settings);

bool profile_name_is_valid(struct text name);
