#include "core/secrets/declaration.h"

#include <stdlib.h>

#include "core/base/path.h"

bool secret_is_resolved(const struct secret *secret)
{
    return secret->value.data || secret->failure;
}

const char *secret_path(const struct secret *secret)
{
    const char *mark = secret->manager->extract ? strrchr(secret->address, '#') : NULL;
    const char *path = mark ? text_string(text_between(secret->address, mark)) : secret->address;
    path = path_expand_home(path, secret->user_home);
    return path_is_absolute(path) ? path : path_join(path_parent(secret->at.file), path);
}

/* Like 90, 30s, 5m or 1h. Negative if it is not given. */
static double seconds_in(const struct node *map, const char *key, struct secret *secret)
{
    const double longest = 86400.0 * 366;
    const struct node *written = node_get(map, key);
    if (!written)
        return -1;
    const double seconds = text_to_seconds(text_string(written->text));
    if (seconds >= 0)
        return seconds < longest ? seconds : longest;
    secret->failure = format("its %s is not a time such as 30s, 5m or 1h", key);
    return -1;
}

static string_list words_in(const struct node *map, const char *key, struct secret *secret)
{
    string_list words = {0};
    const struct node *list = node_get(map, key);
    bool is_list = !list || list->kind == NODE_LIST;
    if (list)
        FOR_EACH(item, &list->members) {
            is_list &= !node_is_container(item->value);
            string_list_add(&words, text_string(item->value->text));
        }
    if (!is_list)
        secret->failure = format("its %s is not a list of words; no shell runs it", key);
    return words;
}

/* The text is never quoted: it may be the secret itself, put here by mistake. */
static void take_address(const struct node *written, struct secret *secret)
{
    struct text address =
        written && !node_is_container(written) ? text_trim(written->text) : text_of("");
    secret->manager = manager_for_address(&address);
    secret->address = text_string(address);
    if (!secret->manager || address.size == 0)
        secret->failure =
            format("it is neither a command nor an address that starts with %s", manager_schemes());
}

static const char *account_in(const struct node *map, struct secret *secret)
{
    const struct node *account = node_get(map, "account");
    if (account && secret->manager && !secret->manager->has_accounts)
        secret->failure = "only an op:// address takes an account";
    else if (account && (account->kind == NODE_NULL || node_text(account).size == 0))
        secret->failure = "its account is not a name";
    return account ? text_string(node_text(account)) : NULL;
}

static struct secret read_secret(const char *path, const struct member *member)
{
    struct secret secret = {text_string(member->key), {path, member->line}};
    const struct node *map = member->value;
    secret.command = words_in(map, "command", &secret);
    if (secret.command.count > 0)
        secret.manager = &command_manager;
    else if (!secret.failure)
        take_address(map->kind == NODE_MAP ? node_get(map, "from") : map, &secret);
    secret.passed_variables = words_in(map, "env", &secret);
    secret.ttl_seconds = seconds_in(map, "ttl", &secret);
    secret.timeout_seconds = seconds_in(map, "timeout", &secret);
    secret.account = account_in(map, &secret);
    return secret;
}

static void add_secret(struct declared_secrets *declared, const char *path,
                       const struct member *member, const char *user_home,
                       struct findings *findings)
{
    struct secret secret = read_secret(path, member);
    secret.user_home = user_home;
    if (secret.failure) {
        secret.manager = NULL;
        own_file_warn(
            findings, "wrong-kind", secret.at,
            format("the secret %s cannot be had: %s", text_label(member->key), secret.failure),
            "correct it; a value itself belongs in `mcpconf secret set NAME`");
    }
    table_put(&declared->secrets, member->key, arena_copy(&secret, sizeof secret));
}

/* A misspelt `from` must not let another value stand in for the manager's. */
static bool only_binds(const struct node *declaration)
{
    FOR_EACH(member, &declaration->members)
        if (!text_is(member->key, "servers") && !text_is(member->key, "hosts") &&
            !text_starts_with(member->key, "x-"))
            return false;
    return binding_is_in(declaration);
}

struct declared_secrets secrets_declared_in(const struct own_file *file, const char *user_home,
                                            struct findings *findings)
{
    struct declared_secrets declared = {0};
    const struct node *map = own_file_member(file->path, file->root, "secrets", NODE_MAP, findings);
    if (!map)
        return declared;
    FOR_EACH(member, &map->members) {
        if (member->value->kind == NODE_MAP)
            own_file_check_keys(
                file->path, member->value,
                NAMES("from", "command", "env", "ttl", "timeout", "account", "servers", "hosts"),
                findings);
        if (!only_binds(member->value))
            add_secret(&declared, file->path, member, user_home, findings);
        if (binding_is_in(member->value)) {
            const struct binding binding = binding_read(file->path, member, findings);
            table_put(&declared.bindings, member->key, arena_copy(&binding, sizeof binding));
        }
    }
    return declared;
}

const char *secret_set_in_profile(const char *name, const char *profile)
{
    return format("mcpconf secret set %s --profile %s", path_quoted(name), profile);
}
