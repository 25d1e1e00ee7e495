/* Every command's flags, parsed by one table. */
#pragma once

#include "core/state/settings.h"
#include "core/system/process.h"

enum flag {
    FLAG_CWD = 1 << SETTING_CWD,
    FLAG_OVERRIDE = 1 << SETTING_OVERRIDE,
    FLAG_PROFILE = 1 << SETTING_PROFILE,
    FLAG_SOURCE = 1 << SETTING_SOURCES,
    FLAG_ENV_FILE = 1 << SETTING_ENV_FILES,
    FLAG_NO_ENV = 1 << 5,
    FLAG_SESSION = 1 << 6,
    FLAG_CLIENT = 1 << 7,
    FLAG_REDACT = 1 << 8,
    FLAG_JSON = 1 << 9,
    FLAG_STRICT = 1 << 10,
    FLAG_REVOKE = 1 << 11,
    FLAG_FOREGROUND = 1 << 12,
    FLAG_OPTION = 1 << 13,
    FLAG_HELP = 1 << 14,
    FLAG_TIMEOUT = 1 << 15,
    FLAG_SHOW = 1 << 16,
    FLAG_LIST = 1 << 17,
    FLAG_LAUNCH = 1 << 18,
    FLAG_REMOVE = 1 << 19,
    /* For the entries of launch files only. */
    FLAG_WITH = 1 << 20,
    FLAG_HEADERS = 1 << 21,
    FLAG_HERE = 1 << 22,
    FLAG_STORE = 1 << 23,
    FLAG_ENV = 1 << 24,
    FLAG_HEADER = 1 << 25,
    FLAG_URL = 1 << 26,
    FLAG_DRY_RUN = 1 << 27,
    FLAG_YES = 1 << 28,
    FLAG_CLEAN = 1 << 29,
    FLAG_CLEAR = 1 << 30,
    FLAGS_INPUTS = FLAG_PROFILE | FLAG_SOURCE | FLAG_ENV_FILE | FLAG_NO_ENV,
};

/* One call of a command. */
struct invocation {
    struct process_env process;
    const char *program; /* our own absolute path */
    unsigned given;      /* flags */
    struct settings settings;
    const char *session;
    const char *client;
    const char *host_mark;
    const char *store;
    const char *url;
    const char *timeout;
    string_list env;
    string_list headers;
    string_list fuse_options;
    string_list arguments;
};

enum flags_end { FLAGS_ANYWHERE, FLAGS_END_AT_COMMAND };

/* words[0] is the command's name. Returns false after a message about wrong usage. */
bool options_parse(int count, char **words, unsigned allowed, enum flags_end end,
                   struct invocation *invocation);

/* A path from the command line, made absolute. */
const char *argument_path(const struct invocation *invocation, const char *path);

/* Like "--cwd", for each of these flags. */
string_list options_names(unsigned flags);
