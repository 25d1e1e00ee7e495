#include "core/secrets/declaration.h"

#include "core/base/path.h"
#include "core/base/spelling.h"

/* A misspelt key counts too, or a slip would leave the secret open to every server. */
bool binding_is_in(const struct node *declaration)
{
    FOR_EACH(member, &declaration->members)
        if (declaration->kind == NODE_MAP && (is_one_typo_away(member->key, text_of("servers")) ||
                                              is_one_typo_away(member->key, text_of("hosts"))))
            return true;
    return false;
}

/* Takes one word or a list of them. */
static string_list words_of(const struct node *written)
{
    string_list words = {0};
    if (node_is(written, NODE_LIST))
        FOR_EACH(item, &written->members)
            string_list_add(&words, text_string(text_trim(node_text(item->value))));
    else if (written && written->kind != NODE_NULL)
        string_list_add(&words, text_string(text_trim(node_text(written))));
    return words;
}

static bool is_one_name(struct text word)
{
    return word.size > 0 && !text_contains(word, ",");
}

static string_list valid_words(const struct binding *binding, const struct node *declaration,
                               const char *key, bool (*is_valid)(struct text), const char *cure,
                               struct findings *findings)
{
    const string_list words = words_of(node_get(declaration, key));
    string_list valid = {0};
    FOR_EACH(word, &words)
        if (is_valid(text_of(*word)))
            string_list_add(&valid, *word);
    if (valid.count < words.count)
        findings_report(
            findings, FINDING_WRONG_KIND, binding->at,
            format("one of the %s of the secret %s cannot be understood, and is ignored", key,
                   binding->name),
            cure);
    return valid;
}

/* Whatever cannot be understood is a finding, and allows nobody. */
static struct binding *read_binding(const char *path, const struct member *declaration,
                                    struct findings *findings)
{
    struct binding binding = {text_label(declaration->key), {path, declaration->line}};
    binding.servers = valid_words(&binding, declaration->value, "servers", is_one_name,
                                  "write a list of names, such as [github, wiki]", findings);
    binding.hosts = valid_words(&binding, declaration->value, "hosts", url_is_host_pattern,
                                "write a list such as [api.example.com, \"*.example.org\"], with "
                                "no scheme, port or path",
                                findings);
    return arena_copy(&binding, sizeof binding);
}

bool binding_allows(const struct binding *binding, const struct recipient *recipient)
{
    FOR_EACH(server, &binding->servers)
        if (recipient->name && text_is(*recipient->name, *server))
            return true;
    FOR_EACH(host, &binding->hosts)
        if (recipient->url && url_host_matches(recipient->url, text_of(*host)))
            return true;
    return false;
}

static const char *group_label(const char *noun, const string_list *members)
{
    return members->count == 0 ? ""
                               : format("%s%s %s", noun, members->count > 1 ? "s" : "",
                                        text_label(text_of(join(members, ", "))));
}

const char *binding_label(const struct binding *binding)
{
    const char *servers = group_label("your server", &binding->servers);
    const char *hosts = group_label("the host", &binding->hosts);
    return *servers || *hosts ? format("%s%s%s", servers, *servers && *hosts ? " and " : "", hosts)
                              : "no server";
}

bool secret_is_resolved(const struct secret *secret)
{
    return secret->value.data || secret->failure;
}

const char *secret_path(const struct secret *secret)
{
    const char *hash = secret->manager->extract ? strrchr(secret->address, '#') : NULL;
    const char *path = hash ? text_string(text_between(secret->address, hash)) : secret->address;
    path = path_expand_home(path, secret->user_home);
    return path_is_absolute(path) ? path : path_join(path_parent(secret->at.file), path);
}

/* Like 90, 30s, 5m or 1h. Negative if it is not given. */
static double seconds_in(const struct node *map, const char *key, struct secret *secret)
{
    const double longest = 86400.0 * 366;
    const struct node *written = node_get(map, key);
    const double seconds = written ? text_to_seconds(text_string(written->text)) : -1;
    if (written && seconds < 0)
        secret->failure = format("its %s is not a time such as 30s, 5m or 1h", key);
    return seconds < longest ? seconds : longest;
}

static string_list words_in(const struct node *map, const char *key, struct secret *secret)
{
    string_list words = {0};
    const struct node *list = node_get(map, key);
    bool is_list = !list || list->kind == NODE_LIST;
    FOR_EACH_MEMBER(item, list) {
        is_list &= !node_is_container(item->value);
        string_list_add(&words, text_string(item->value->text));
    }
    if (!is_list)
        secret->failure = format("its %s is not a list of words; no shell runs it", key);
    return words;
}

/* A failure never quotes the address: it may be the secret itself, put here by mistake. */
static struct secret *read_secret(const char *path, const struct member *member,
                                  const char *user_home, struct findings *findings)
{
    struct secret secret = {text_string(member->key), {path, member->line}, .user_home = user_home};
    const struct node *map = member->value, *account = node_get(map, "account");
    secret.command = words_in(map, "command", &secret);
    if (secret.command.count > 0) {
        secret.manager = &command_manager;
    } else if (!secret.failure) {
        const struct node *from = map->kind == NODE_MAP ? node_get(map, "from") : map;
        struct text address =
            from && !node_is_container(from) ? text_trim(from->text) : text_of("");
        secret.manager = manager_for_address(&address);
        secret.address = text_string(address);
        if (!secret.manager || address.size == 0)
            secret.failure = format("it is neither a command nor an address that starts with %s",
                                    manager_schemes());
    }
    secret.passed_variables = words_in(map, "env", &secret);
    secret.ttl_seconds = seconds_in(map, "ttl", &secret);
    secret.timeout_seconds = seconds_in(map, "timeout", &secret);
    secret.account = account ? text_string(node_text(account)) : NULL;
    if (account && secret.manager && !secret.manager->has_accounts)
        secret.failure = "only an op:// address takes an account";
    else if (account && (account->kind == NODE_NULL || !secret.account[0]))
        secret.failure = "its account is not a name";
    if (secret.failure) {
        secret.manager = NULL;
        findings_report(
            findings, FINDING_WRONG_KIND, secret.at,
            format("the secret %s cannot be had: %s", text_label(member->key), secret.failure),
            "correct it; a value itself belongs in `mcpconf secret set NAME`");
    }
    return arena_copy(&secret, sizeof secret);
}

/*
 * Whether the declaration has a binding and nothing else, so that the value comes from the .env.
 * Any other key counts against that: a misspelt `from` must not let another value stand in for the
 * manager's.
 */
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
    FOR_EACH_MEMBER(member, map) {
        if (member->value->kind == NODE_MAP)
            own_file_check_keys(
                file->path, member->value,
                NAMES("from", "command", "env", "ttl", "timeout", "account", "servers", "hosts"),
                findings);
        if (!only_binds(member->value))
            table_put(&declared.secrets, member->key,
                      read_secret(file->path, member, user_home, findings));
        if (binding_is_in(member->value))
            table_put(&declared.bindings, member->key, read_binding(file->path, member, findings));
    }
    return declared;
}

const char *cure_by_setup(const char *name, const char *profile)
{
    return format("run `mcpconf setup` in that folder, or run: mcpconf secret set %s --profile %s",
                  path_quoted(name), profile);
}
