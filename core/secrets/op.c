/* 1Password. Its approval belongs to a terminal, and about six calls at once overload its app. */
#include "core/secrets/declaration.h"

static string_list command(const struct secret *secret)
{
    string_list argv = string_list_of(NAMES("op", "read", "--no-newline"));
    if (secret->account) {
        string_list_add(&argv, "--account");
        string_list_add(&argv, secret->account);
    }
    string_list_add(&argv, format("op://%s", secret->address));
    return argv;
}

const struct manager op_manager = {
    .name = "op",
    .own_variables = NAMES("OP_*", "XDG_CONFIG_HOME"),
    .has_accounts = true,
    .unlocks_once = true,
    .most_at_once = 4,
    .headless_auth_variables = NAMES("OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN"),
    .if_missing = "install the 1Password CLI",
    .command = command,
};
