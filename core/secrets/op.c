/* 1Password. Its approval belongs to a terminal, and about six calls at once overload its app. */
#include "core/secrets/secret.h"

static string_list command(const struct secret *secret)
{
    return string_list_of(NAMES("op", "read", "--no-newline", format("op://%s", secret->address)));
}

const struct manager op_manager = {
    .name = "op",
    .own_variables = NAMES("OP_"),
    .unlocks_once = true,
    .most_at_once = 4,
    .headless_auth_variables = NAMES("OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN"),
    .if_missing = "install the 1Password CLI",
    .command = command,
};
