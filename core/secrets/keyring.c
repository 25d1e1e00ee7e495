/* The desktop's Secret Service, through libsecret's program. It prompts in a window. */
#include "core/secrets/declaration.h"

static string_list call(const char *verb, const char *option, const char *address)
{
    return string_list_of(
        option ? NAMES("secret-tool", verb, option, "--", "service", "mcpconf", "name", address)
               : NAMES("secret-tool", verb, "--", "service", "mcpconf", "name", address));
}

static string_list command(const struct secret *secret)
{
    return call("lookup", NULL, secret->address);
}

static const char *address_for(const char *profile, const char *name)
{
    return strcmp(profile, "default") == 0 ? name : format("%s/%s", profile, name);
}

static string_list store_command(const char *address)
{
    return call("store", format("--label=mcpconf %s", address), address);
}

static string_list remove_command(const char *address)
{
    return call("clear", NULL, address);
}

const struct manager keyring_manager = {
    .name = "keyring",
    .own_variables = NAMES("DBUS_SESSION_BUS_ADDRESS"),
    .unlocks_once = true,
    .if_missing = "run `sudo apt install libsecret-tools`; on a machine with no desktop, use pass",
    .if_silent = "the keyring has no such item, or stays locked",
    .command = command,
    .address_for = address_for,
    .store_command = store_command,
    .remove_command = remove_command,
    .longest_value = 8191,
};
