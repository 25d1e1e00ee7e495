#include "core/config/role.h"

static const struct role_traits traits[ROLE_COUNT] = {
    [ROLE_OTHER] = {FOR_ANY_SERVER, TAKES_ANYTHING, .may_repeat = true},
    [ROLE_REMARK] = {FOR_ANY_SERVER, TAKES_ANYTHING, .may_repeat = true, .is_changeable = true},
    [ROLE_ONLY_TOOLS] = {FOR_ANY_SERVER, TAKES_NAMES, .is_tuning = true, .is_changeable = true},
    [ROLE_WITHOUT_TOOLS] = {FOR_ANY_SERVER, TAKES_NAMES, .is_tuning = true, .is_changeable = true},
    [ROLE_TIMEOUT] = {FOR_ANY_SERVER, TAKES_NUMBER, .is_tuning = true, .is_changeable = true},
    [ROLE_CONNECT_TIMEOUT] = {FOR_ANY_SERVER, TAKES_NUMBER, .is_tuning = true,
                              .is_changeable = true},

    [ROLE_COMMAND] = {FOR_LOCAL_SERVER, TAKES_STRING},
    [ROLE_ARGS] = {FOR_LOCAL_SERVER, TAKES_ANYTHING},
    /* A project may change env, but resolve.c then takes the server's secrets away. */
    [ROLE_ENV] = {FOR_LOCAL_SERVER, TAKES_ANYTHING, .is_changeable = true},
    [ROLE_CWD] = {FOR_LOCAL_SERVER, TAKES_STRING},

    [ROLE_URL] = {FOR_REMOTE_SERVER, TAKES_STRING},
    [ROLE_HEADERS] = {FOR_REMOTE_SERVER, TAKES_ANYTHING},
    [ROLE_BRIDGE] = {FOR_REMOTE_SERVER, TAKES_BOOLEAN, .is_users_choice = true},
    [ROLE_HEADERS_HELPER] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_CLIENT_ID] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_CLIENT_SECRET] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_SCOPES] = {FOR_REMOTE_SERVER, TAKES_NAMES, .is_login_setting = true},
    [ROLE_CALLBACK_PORT] = {FOR_REMOTE_SERVER, TAKES_NUMBER, .is_login_setting = true},
    [ROLE_REDIRECT_URI] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
};

const struct role_traits *role_traits(enum role role)
{
    return &traits[role];
}
