#include "core/config/server.h"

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
    [ROLE_LAZY] = {FOR_LOCAL_SERVER, TAKES_BOOLEAN, .is_changeable = true},
    [ROLE_IDLE_TIMEOUT] = {FOR_LOCAL_SERVER, TAKES_NUMBER, .is_changeable = true},

    [ROLE_URL] = {FOR_REMOTE_SERVER, TAKES_STRING},
    [ROLE_HEADERS] = {FOR_REMOTE_SERVER, TAKES_ANYTHING},
    [ROLE_TYPE] = {FOR_ANY_SERVER, TAKES_NOTHING},
    [ROLE_HTTP_URL] = {FOR_REMOTE_SERVER, TAKES_NOTHING},
    [ROLE_NO_ARGS] = {FOR_LOCAL_SERVER, TAKES_NOTHING},
    [ROLE_BRIDGE] = {FOR_REMOTE_SERVER, TAKES_BOOLEAN, .is_users_choice = true},
    [ROLE_HEADERS_HELPER] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_CLIENT_ID] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_CLIENT_SECRET] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_SCOPES] = {FOR_REMOTE_SERVER, TAKES_NAMES, .is_login_setting = true},
    [ROLE_CALLBACK_PORT] = {FOR_REMOTE_SERVER, TAKES_NUMBER, .is_login_setting = true},
    [ROLE_REDIRECT_URI] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_login_setting = true},
    [ROLE_SSL_VERIFY] = {FOR_REMOTE_SERVER, TAKES_ANYTHING, .is_for_tls = true,
                         .is_login_setting = true},
    [ROLE_CLIENT_CERT] = {FOR_REMOTE_SERVER, TAKES_ANYTHING, .is_for_tls = true,
                          .is_login_setting = true},
    [ROLE_CLIENT_KEY] = {FOR_REMOTE_SERVER, TAKES_STRING, .is_for_tls = true,
                         .is_login_setting = true},
};

const struct role_traits *role_traits(enum role role)
{
    return &traits[role];
}

const struct part *server_part(const struct server *server, enum role role)
{
    for (size_t i = server->parts.count; i-- > 0;)
        if (server->parts.items[i].role == role && !server->parts.items[i].client)
            return &server->parts.items[i];
    return NULL;
}

const struct value *server_value(const struct server *server, enum role role)
{
    const struct part *part = server_part(server, role);
    return part ? part->value : NULL;
}

bool server_uses_login(const struct server *server)
{
    return server->login == LOGIN_PRESENT || server->login == LOGIN_AUTOMATIC;
}

string_list server_missing_names(const struct server *server)
{
    string_list names = {0};
    FOR_EACH(use, &server->uses)
        if (use->is_missing)
            string_list_add(&names, use->name);
    return names;
}

const char *part_label(const struct part *part)
{
    const char *key = text_label(part->value->key);
    return part->parent ? format("%s.%s", text_label(part->parent->key), key) : key;
}

const char *server_status_name(enum server_status status)
{
    static const char *const names[] = {
        [SERVER_SERVED] = "served",
        [SERVER_DISABLED] = "disabled",
        [SERVER_MALFORMED] = "malformed",
        [SERVER_WITHHELD] = "withheld",
        [SERVER_NEEDS_REVIEW] = "needs-review",
    };
    return names[status];
}

/* client_cert is one file, or a list of the certificate, its key and that key's passphrase. */
struct tls_files server_tls_files(const struct server *server)
{
    const struct value *verify = server_value(server, ROLE_SSL_VERIFY);
    const struct value *certificate = server_value(server, ROLE_CLIENT_CERT);
    const bool is_switch = truth_of(value_text(verify, POLICY_REVEAL)) != SAYS_NEITHER;
    const char *listed[] = {value_string(certificate),
                            value_string(server_value(server, ROLE_CLIENT_KEY)), NULL};
    for (size_t i = 0; certificate && i < certificate->members.count && i < COUNT_OF(listed); i++)
        listed[i] = value_string(&certificate->members.items[i]);
    return (struct tls_files){is_switch ? NULL : value_string(verify), listed[0], listed[1],
                              listed[2]};
}
