/* What a key of an entry means, whatever a client calls it. */
#pragma once

#include <stdbool.h>

enum role {
    ROLE_OTHER,  /* It has a meaning for one client at most. */
    ROLE_REMARK, /* No client's file needs it. */
    ROLE_ONLY_TOOLS,
    ROLE_WITHOUT_TOOLS,
    ROLE_TIMEOUT,
    ROLE_CONNECT_TIMEOUT,
    ROLE_COMMAND,
    ROLE_ARGS,
    ROLE_ENV,
    ROLE_CWD,
    ROLE_URL,
    ROLE_HEADERS,
    ROLE_BRIDGE,
    ROLE_HEADERS_HELPER,
    ROLE_CLIENT_ID,
    ROLE_CLIENT_SECRET,
    ROLE_SCOPES,
    ROLE_CALLBACK_PORT,
    ROLE_REDIRECT_URI,
    ROLE_COUNT,
};

struct role_traits {
    enum { FOR_ANY_SERVER, FOR_LOCAL_SERVER, FOR_REMOTE_SERVER } applies_to;
    enum { TAKES_STRING, TAKES_NAMES, TAKES_NUMBER, TAKES_BOOLEAN, TAKES_ANYTHING } takes;
    bool may_repeat; /* Several keys of one entry may have the role. */
    bool is_tuning;  /* It limits a server, but has no part in starting or reaching it. */
    bool is_login_setting;
    /*
     * A later source, even a project's, may set it on a server that keeps its secrets. So it must
     * stay false for whatever says where those go.
     */
    bool is_changeable;
    bool is_users_choice; /* A later source may set it too, but not a project's. */
};

const struct role_traits *role_traits(enum role role);
