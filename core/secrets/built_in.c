/* The ways to a secret that need no password manager: a file, a variable, a command, a login. */
#include "core/secrets/declaration.h"

const struct manager file_manager = {.name = "file", .follows_file = true};

/* A variable is neither fetched nor cached: each lookup reads its own session's environment. */
const struct manager env_manager = {.name = "env"};

static string_list command_of(const struct secret *secret)
{
    return secret->command;
}

static const char *without_final_newline(const struct secret *secret, struct text *output)
{
    (void)secret;
    drop_final_newline(output);
    return NULL;
}

const struct manager command_manager = {
    .name = "command",
    .if_missing = "install it, or give its full path",
    .command = command_of,
    .extract = without_final_newline,
};

/* Its command is `mcpconf token`, which needs the login's store and may need the network. */
const struct manager login_manager = {
    .name = "login",
    .own_variables = NAMES("XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS", "PASSWORD_STORE_*",
                           "GOPASS_*", "GNUPGHOME", "*_proxy", "*_PROXY", "SSL_CERT_*",
                           "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    .if_missing = "mount again with the mcpconf that is installed now",
    .command = command_of,
    .extract = without_final_newline,
};
