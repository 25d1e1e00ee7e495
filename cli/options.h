/*
 * Command-line flags. Each command has a table of them, whose rows point into its own `options`
 * struct. The flags that several commands share fill in the invocation instead.
 */
#pragma once

#include "core/state/sessions.h"
#include "core/system/process.h"

/* What every command is given. */
struct invocation {
    struct process_env process;
    const char *program;           /* the path of this program, from own_program_path() */
    string_list arguments;         /* the words that are not flags */
    size_t arguments_after_dashes; /* how many of those follow a -- */
    const char *session;           /* --session */
    struct settings settings;      /* --cwd, --override and INPUT_FLAGS */
    /* The flag was given, perhaps with an empty value, which leaves the setting NULL. */
    bool given[SETTING_COUNT];
};

/*
 * Lists what could stand at the cursor. The invocation's arguments are the words between the
 * command's name and the cursor. Returns false where the shell should offer files.
 */
typedef bool completer(const struct invocation *invocation, string_list *candidates);

/*
 * A table of these ends with a zeroed row. Each sets one of `on`, `value`, `list`, `client`,
 * `take` and `setting`.
 */
struct flag {
    const char *name; /* without the dashes; NULL if it has only a letter */
    char letter;
    bool is_switch;               /* `take` gets no value */
    bool is_hidden;               /* only generated files use it, so it is never suggested */
    enum setting setting;         /* the one of the invocation's settings that gets the value */
    bool *on;                     /* it takes no value */
    const char **value;           /* the last one wins */
    string_list *list;            /* it may repeat */
    const struct client **client; /* the value names a client */
    bool (*take)(struct invocation *invocation, const char *value); /* false after a message */
    const char *const
        *choices;        /* If given, only these values are taken, and completion offers them. */
    completer *complete; /* for its value; NULL offers files */
};

// clang-format off
#define CWD_FLAG      {"cwd", .setting = SETTING_CWD}
#define OVERRIDE_FLAG {"override", .setting = SETTING_OVERRIDE}
#define PROFILE_FLAG  {"profile", .setting = SETTING_PROFILE, .complete = complete_profiles}
#define SOURCE_FLAG   {"source", .setting = SETTING_SOURCES}
#define ENV_FILE_FLAG {"env-file", .setting = SETTING_ENV_FILES}
#define NO_ENV_FLAG   {"no-env", .take = take_no_env, .is_switch = true}
#define SESSION_FLAG  {"session", .take = take_session, .complete = complete_sessions}
// clang-format on

/* The flags that choose a config and its secrets. */
#define INPUT_FLAGS PROFILE_FLAG, SOURCE_FLAG, ENV_FILE_FLAG, NO_ENV_FLAG

/* All that chooses which servers a command sees, which the help calls INPUTS. */
#define QUERY_FLAGS CWD_FLAG, INPUT_FLAGS, SESSION_FLAG

bool take_no_env(struct invocation *invocation, const char *value);
bool take_session(struct invocation *invocation, const char *value);
completer complete_any_client, complete_profiles, complete_sessions, complete_servers,
    complete_secrets;

typedef VECTOR(struct flag) flag_list;

/* A table's rows. Takes NULL. */
flag_list flags_of(const struct flag *table);

/* The name has no dashes. Returns NULL if there is no such flag. */
const struct flag *flag_named(const flag_list *flags, struct text name);
bool flag_takes_value(const struct flag *flag);

/* Puts the value where the flag's row says. Returns false after a message. */
bool flag_apply(const struct flag *flag, struct invocation *invocation, const char *value);

/* With their dashes, and without the hidden ones. */
string_list flag_names(const flag_list *flags);

/*
 * words[0] is the command's name. With `ends_at_argument`, all from the first argument on is left
 * as it is. Returns false after a message about wrong usage.
 */
bool flags_parse(const flag_list *flags, bool ends_at_argument, int count, char **words,
                 struct invocation *invocation);

/* Whether --cwd, --override or any of INPUT_FLAGS was given. */
bool has_setting_flags(const struct invocation *invocation);

/* For a flag that names a client. Returns NULL after a message about wrong usage. */
const struct client *client_argument(const char *name);

/* A path from the command line, made absolute. */
const char *argument_path(const struct invocation *invocation, const char *path);
