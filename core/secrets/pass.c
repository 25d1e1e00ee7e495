/* pass, the password store on GnuPG. */
#include <stdlib.h>

#include "core/secrets/declaration.h"

static string_list command(const struct secret *secret)
{
    return string_list_of(NAMES("pass", "show", "--", secret->address));
}

/* gopass is often installed as pass, and with this setting `show` leaves the password out. */
static void prepare(struct environment *environment)
{
    const char *count = environment_setting(environment, "GOPASS_CONFIG_COUNT");
    const unsigned long next = count ? strtoul(count, NULL, 10) : 0;
    environment_set(environment, format("GOPASS_CONFIG_KEY_%lu", next), "show.safecontent");
    environment_set(environment, format("GOPASS_CONFIG_VALUE_%lu", next), "false");
    environment_set(environment, "GOPASS_CONFIG_COUNT", format("%lu", next + 1));
}

/* For a folder it succeeds too, and prints the folder's name over a tree. */
static const char *extract(const struct secret *secret, struct text *output)
{
    struct text rest = *output;
    struct text folder = text_of(secret->address);
    while (text_ends_with(folder, "/"))
        folder.size--;
    *output = text_take_until(&rest, '\n');
    return text_equals(*output, folder) || text_is(*output, "Password Store")
               ? "that is a folder in the store, not an entry"
               : NULL;
}

static const char *address_for(const char *profile, const char *name)
{
    return format("mcpconf/%s/%s", profile, name);
}

static string_list store_command(const char *address)
{
    return string_list_of(NAMES("pass", "insert", "--multiline", "--force", "--", address));
}

static string_list remove_command(const char *address)
{
    return string_list_of(NAMES("pass", "rm", "--force", "--", address));
}

const struct manager pass_manager = {
    .name = "pass",
    .own_variables = NAMES("PASSWORD_STORE_*", "GOPASS_*", "GNUPGHOME"),
    .unlocks_once = true,
    .if_missing = "run: sudo apt install pass",
    .command = command,
    .prepare = prepare,
    .extract = extract,
    .address_for = address_for,
    .store_command = store_command,
    .remove_command = remove_command,
    .holds_one_line = true,
};
