/* The secret managers. Each calls the manager's own program, and none is linked in. */
#include <stdlib.h>

#include "core/parse/document.h"
#include "core/secrets/call.h"

/* The ways to a secret that need no password manager: a file, a variable, a command, a login. */

const struct manager file_manager = {.name = "file", .follows_file = true};

/* A variable is neither fetched nor cached: each lookup reads its own session's environment. */
const struct manager env_manager = {.name = "env"};

/* core/resolve/inputs.c follows such an address to the other profile's declaration or .env. */
const struct manager profile_manager = {.name = "profile"};

static string_list command_of(const struct secret *secret)
{
    return secret->command;
}

static const char *without_final_newline(const struct secret *secret, struct text *output)
{
    (void)secret;
    *output = text_without_newline(*output);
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

/* The desktop's Secret Service, through libsecret's program. It prompts in a window. */

static string_list keyring_call(const char *verb, const char *option, const char *address)
{
    return string_list_of(
        option ? NAMES("secret-tool", verb, option, "--", "service", "mcpconf", "name", address)
               : NAMES("secret-tool", verb, "--", "service", "mcpconf", "name", address));
}

static string_list keyring_command(const struct secret *secret)
{
    return keyring_call("lookup", NULL, secret->address);
}

static const char *keyring_address_for(const char *profile, const char *name)
{
    return strcmp(profile, "default") == 0 ? name : format("%s/%s", profile, name);
}

static string_list keyring_store_command(const char *address)
{
    return keyring_call("store", format("--label=mcpconf %s", address), address);
}

/* A search lists a locked item too. */
static bool keyring_lacks(const struct caller *caller, const struct secret *item)
{
    const struct call call =
        call_run(caller, item, keyring_call("search", NULL, item->address), (struct text){0});
    return !call.failure && call.child->out.size == 0;
}

const struct manager keyring_manager = {
    .name = "keyring",
    .own_variables = NAMES("DBUS_SESSION_BUS_ADDRESS"),
    .unlocks_once = true,
    .if_missing = "run `sudo apt install libsecret-tools`; on a machine with no desktop, use pass",
    .if_silent = "the keyring has no such item, or stays locked",
    .command = keyring_command,
    .address_for = keyring_address_for,
    .store_command = keyring_store_command,
    .remove_words = NAMES("secret-tool", "clear", "--", "service", "mcpconf", "name"),
    .lacks = keyring_lacks,
    .longest_value = 8191,
};

/* pass, the password store on GnuPG. */

static string_list pass_command(const struct secret *secret)
{
    return string_list_of(NAMES("pass", "show", "--", secret->address));
}

/* gopass is often installed as pass, and with this setting `show` leaves the password out. */
static void pass_prepare(struct environment *environment)
{
    const char *count = environment_setting(environment, "GOPASS_CONFIG_COUNT");
    const unsigned long next = count ? strtoul(count, NULL, 10) : 0;
    environment_set(environment, format("GOPASS_CONFIG_KEY_%lu", next), "show.safecontent");
    environment_set(environment, format("GOPASS_CONFIG_VALUE_%lu", next), "false");
    environment_set(environment, "GOPASS_CONFIG_COUNT", format("%lu", next + 1));
}

/* For a folder it succeeds too, and prints the folder's name over a tree. */
static const char *pass_extract(const struct secret *secret, struct text *output)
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

static const char *pass_address_for(const char *profile, const char *name)
{
    return format("mcpconf/%s/%s", profile, name);
}

static string_list pass_store_command(const char *address)
{
    return string_list_of(NAMES("pass", "insert", "--multiline", "--force", "--", address));
}

const char *pass_store_folder(const struct environment *environment)
{
    return environment_folder(environment, "PASSWORD_STORE_DIR", ".password-store");
}

/* Each entry is a file. gopass keeps its store elsewhere, and then nothing can be told. */
static bool pass_lacks(const struct caller *caller, const struct secret *item)
{
    const char *store = pass_store_folder(caller->environment);
    struct files files = {0};
    return files_is_folder(&files, store) &&
           file_is_absent(
               files_locate(&files, format("%s/%s.gpg", store, item->address), &(struct file){0}));
}

const struct manager pass_manager = {
    .name = "pass",
    .own_variables = NAMES("PASSWORD_STORE_*", "GOPASS_*", "GNUPGHOME"),
    .unlocks_once = true,
    .if_missing = "run: sudo apt install pass",
    .command = pass_command,
    .prepare = pass_prepare,
    .extract = pass_extract,
    .address_for = pass_address_for,
    .store_command = pass_store_command,
    .remove_words = NAMES("pass", "rm", "--force", "--"),
    .lacks = pass_lacks,
    .holds_one_line = true,
};

/* 1Password. Its approval belongs to a terminal, and about six calls at once overload its app. */

static string_list op_command(const struct secret *secret)
{
    const char *address = format("op://%s", secret->address);
    return string_list_of(
        secret->account ? NAMES("op", "read", "--no-newline", "--account", secret->account, address)
                        : NAMES("op", "read", "--no-newline", address));
}

const struct manager op_manager = {
    .name = "op",
    .own_variables = NAMES("OP_*", "XDG_CONFIG_HOME"),
    .has_accounts = true,
    .unlocks_once = true,
    .most_at_once = 4,
    .headless_auth_variables = NAMES("OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN"),
    .if_missing = "install the 1Password CLI",
    .command = op_command,
};

/* sops. A file is decrypted once, for all the secrets that are in it. */

/* The subcommand `decrypt` came with sops 3.9, but the flag works in every version. */
static string_list sops_command(const struct secret *secret)
{
    return string_list_of(NAMES("sops", "--decrypt", "--output-type", "json", secret_path(secret)));
}

/* A key may hold dots itself, so each start of the path is tried. */
static const struct node *sops_find(const struct node *node, struct text path)
{
    for (size_t i = 0; i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        struct text rest = path;
        if (!text_skip(&rest, node->kind == NODE_MAP ? text_string(member->key) : format("%zu", i)))
            continue;
        const struct node *found = rest.size == 0          ? member->value
                                   : text_skip(&rest, ".") ? sops_find(member->value, rest)
                                                           : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static const char *sops_extract(const struct secret *secret, struct text *output)
{
    const char *hash = strrchr(secret->address, '#');
    const struct node *root;
    if (!hash)
        return "the address names no key; add #KEY to it";
    if (document_parse(".json", *output, &root, &(struct fault){0}) < 0)
        return "sops gave no JSON";
    *output = node_text(sops_find(root, text_of(hash + 1)));
    return output->size == 0 ? "the file has no value under that key" : NULL;
}

const struct manager sops_manager = {
    .name = "sops",
    .own_variables = NAMES("SOPS_*", "AWS_*", "AZURE_*", "GOOGLE_*", "VAULT_*", "GNUPGHOME"),
    .unlocks_once = true,
    .follows_file = true,
    .if_missing = "install sops",
    .command = sops_command,
    .extract = sops_extract,
};

static const struct manager *const managers[] = {&keyring_manager, &pass_manager, &op_manager,
                                                 &sops_manager,    &file_manager, &env_manager,
                                                 &profile_manager};

const struct manager *manager_for_address(struct text *address)
{
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        if (text_skip(address, format("%s://", managers[i]->name)))
            return managers[i];
    return NULL;
}

const struct manager *manager_named(const char *name)
{
    struct text address = text_of(format("%s://", name));
    const struct manager *manager = manager_for_address(&address);
    return manager == &env_manager ? NULL : manager;
}

const char *manager_schemes(void)
{
    string_list schemes = {0};
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        string_list_add(&schemes, format("%s://", managers[i]->name));
    return join(&schemes, ", ");
}
