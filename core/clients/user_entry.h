/* How an entry is written in a client's user-level file, for `link --user` and `eject`. */
#pragma once

#include "core/clients/dialect.h"

/* What a server gets of the client's environment. */
enum passed_environment {
    PASSES_LITTLE, /* HOME, PATH and a few more, as the MCP SDKs do; also where it is not known */
    PASSES_NO_SECRETS,
    PASSES_ALL,
};

struct user_entry {
    const char *file;     /* the one to create, in the folder of the client's first place */
    const char *skeleton; /* JSON: what else a new file must have */
    const char *required; /* JSON: what else a new entry must have */

    /* Each is NULL for the key of mcp.json. */
    const char *command_key, *env_key, *url_key, *headers_key;
    const char *http_url_key; /* if streamable HTTP has a key of its own */

    /* The values of "type", where the client wants one. */
    const char *local_type, *http_type, *sse_type;

    const char *switch_key;         /* "enabled" or "disabled", if an entry can be switched off */
    const struct dialect_key *keys; /* for filters and time-outs, besides the dialect's */
    const char *const *start_keys;  /* more keys that say how to start or reach a server */

    const char *reference;     /* the printf() pattern for a variable; NULL if it expands none */
    const char *variables_key; /* a list of the variables that it is to pass on */
    enum passed_environment environment;
    bool refers_to_own_secrets; /* A reference reads its own .env, not its environment. */

    bool is_in_each_folder; /* Each folder with settings has a `file` of its own. */
    bool is_in_list;        /* The entries stand in a list, not in a map. */
    bool repeats_name;      /* An entry has its name under "name". */
    bool has_command_list;  /* The command and its arguments are one list. */
    bool takes_no_url;
    bool holds_tokens;     /* Its "oauth" is the client's own login, not settings. */
    bool has_no_workspace; /* It may start servers in the home folder or /, as editors do. */
};
