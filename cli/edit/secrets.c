#include "cli/edit/secrets.h"

#include <errno.h>

#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"

void secret_save(struct config_edit *config, const char *name, const char *news)
{
    config_save(config);
    die_on(secret_outdate(config, secret_declared(config, name)));
    say("%s of the profile %s %s.", name, config->profile->name, news);
    const struct binding *binding = secret_binding(config, name);
    if (binding)
        say("It stays bound to %s, by %s.", binding_label(binding),
            config_label(config, position_label(binding->at)));
}

/* Stores the value, saves the files, and deletes the item that the name had in another store. */
static void secret_put(struct config_edit *config, const char *store, const char *name,
                       struct text value)
{
    /* With no --store, a name that is in the keyring or pass stays there. */
    const struct secret *old = secret_declared(config, name);
    const struct manager *manager = old ? old->manager : NULL;
    if (store || !old || old->shared_from)
        die_on(store_for_new(config, store, &manager));
    else if (!manager || !manager->store_command)
        die("%s is linked in %s; change it in its manager, or name a --store to move it to", name,
            position_label(old->at));
    secret_store_adopt(config, manager, name);
    secret_store_prepare(config, manager, name, value);
    config_check(config);
    die_on(secret_store_value(config, manager, name, value));
    secret_save(config, name, format("is in %s", secret_store_label(config, manager)));
    const struct secret *item = secret_store_item(config, name);
    if (item && item->manager != manager)
        die_on(secret_delete_item(config, item));
}

void secret_remove(struct config_edit *config, const char *name)
{
    dotenv_put(&config->secrets, name, (struct text){0});
    secret_store_link(config, name, NULL);
    if (!saved_is_changed(&config->secrets) && !secret_declared(config, name))
        die_on(secret_unknown(config, name));
    const struct secret *item = secret_store_item(config, name);
    secret_save(config, name, "is removed");
    if (item)
        die_on(secret_delete_item(config, item));
}

struct text secret_read(const char *name)
{
    struct text value;
    const int error = read_secret_value(name, &value);
    if (error == -EFBIG)
        die("the value is past the limit of %d bytes; nothing was changed", LIMIT_SECRET_BYTES);
    if (error < 0)
        die("cannot read the value: %s", strerror(-error));
    return value;
}

static void tell_of_users(const struct config_edit *config, const char *name, const char *stored_as)
{
    json_t *used = secret_users(config->result, ALL_NAMES);
    const json_t *own = json_object_get(used, stored_as);
    const string_list servers = json_strings(own ? own : json_object_get(used, name));
    const char *alias = table_get(&config->result->inputs.aliases, text_of(name));
    string_list names = {0};
    FOR_EACH_JSON(use, used)
        string_list_add(&names, use.key);
    const char *near = did_you_mean(name, &names);
    if (servers.count > 0)
        say("It is used by %s.", join(&servers, ", "));
    else if (alias && strcmp(alias, stored_as) != 0)
        say("This repository has a %s of its own, which --here sets.", name);
    else
        say("No server here uses it%s", near[0] ? near : ".");
}

/* Makes the name stand for a longer one in this repository's rule, and returns that. */
static const char *put_alias(struct config_edit *config, const char *name)
{
    const char *rule = config_rule_here(config);
    const char *const *path = NAMES("folders", rule, "secrets", name);
    const struct text known = node_text(edit_intended(config->main, path));
    const bool is_name =
        known.size > 0 && text_span(known, REFERENCE_NAME_CHARACTERS) == known.size;
    const char *alias = is_name ? text_string(known) : secret_name_in_folder(rule, name);
    edit_put(config->main, path, json_string(alias));
    return alias;
}

void secret_store(const struct invocation *invocation, const char *store, const char *name,
                  struct text value, unsigned manner)
{
    if (value.size == 0 || !text_is_utf8(value) || memchr(value.data, '\0', value.size))
        die("the value is empty, or is not text; nothing was changed");
    const struct arena_mark unlocked = arena_mark();
    struct config_edit *config = config_open(invocation, CONFIG_TO_ADD);
    const char *stored_as = manner & SECRET_FOR_HERE ? put_alias(config, name) : name;
    secret_put(config, store, stored_as, value);
    if (manner & SECRET_TELLS_USERS)
        tell_of_users(config, name, stored_as);
    arena_rewind(unlocked);
}

bool secret_ask(const struct invocation *invocation, const char *store, const char *name,
                const char *purpose)
{
    fflush(stdout);
    tell("%s is for %s. Press Enter to leave it for later.", name, purpose);
    const struct text value = secret_read(name);
    if (value.size > 0)
        secret_store(invocation, store, name, value, 0);
    return value.size > 0;
}

bool open_item_is_to_ask(struct table *open, const struct result *result, const char *item)
{
    const char *line = format("%s: %s", result->inputs.profile.name, item);
    if (table_get(open, text_of(line)))
        return false;
    table_put(open, text_of(line), line);
    if (!can_ask())
        say("%s", line);
    return can_ask();
}

/* Only a profile that keeps the value itself is offered, so that profile:// makes no cycle. */
static void offer_to_share(const struct config_edit *config, const char *name)
{
    const string_list profiles = profile_names(config->profile->config_home);
    string_list holders = {0};
    FOR_EACH(profile, &profiles) {
        const struct config_edit *other =
            strcmp(*profile, config->profile->name) == 0
                ? NULL
                : config_open_profile(config->invocation, *profile, CONFIG_IF_VALID);
        if (other && secret_is_stored(other, name) &&
            !(secret_declared(other, name) && secret_declared(other, name)->shared_from))
            string_list_add(&holders, *profile);
    }
    if (holders.count == 0)
        return;
    const char *chosen;
    do
        chosen = ask_line(format("To share another profile's, name it (%s), or press Enter: ",
                                 join(&holders, ", ")));
    while (chosen[0] && !string_list_has(&holders, chosen));
    if (!chosen[0])
        return;
    const struct arena_mark unlocked = arena_mark();
    struct config_edit *own = config_open(config->invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    secret_store_link(own, name, format("profile://%s", chosen));
    secret_save(own, name, format("now comes from the profile %s", chosen));
    arena_rewind(unlocked);
}

/* A shared secret's value belongs in the profile that it is shared from. */
static void ask_for_missing(const struct config_edit *config, const char *store, const char *name,
                            const char *purpose)
{
    const struct secret *secret = secret_declared(config, name);
    struct invocation keeper = *config->invocation;
    if (secret && secret->shared_from) {
        keeper.settings.value[SETTING_PROFILE] = secret->shared_from;
        purpose = format("%s, and is shared with the profile %s", purpose, secret->shared_from);
    }
    if (!secret_ask(&keeper, store, name, purpose) && !secret)
        offer_to_share(config, name);
}

void secrets_ask_missing(const struct invocation *invocation, const char *store, struct table *open)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE);
    const json_t *missing = secret_users(config->result, MISSING_NAMES);
    FOR_EACH_JSON(use, secret_users(config->result, ALL_NAMES)) {
        const char *lack = secret_store_lacks(config, secret_declared(config, use.key));
        const string_list servers = json_strings(use.value);
        if ((!lack && !json_object_get(missing, use.key)) ||
            !open_item_is_to_ask(open, config->result, format("%s needs a value", use.key)))
            continue;
        if (lack)
            tell("%s cannot be had: %s", use.key, lack);
        ask_for_missing(
            config, store, use.key,
            format("%s in the profile %s", join(&servers, ", "), config->profile->name));
    }
}

/* No shell has expanded a path that is typed at a question, and a server would not either. */
static const char *with_user_home(const char *value)
{
    const size_t name = strspn(value, ASCII_WORD "-");
    const char *path = value[name] == '=' ? value + name + 1 : value;
    return strcmp(path, "~") == 0 || starts_with(path, "~/")
               ? format("%s${userHome}%s", text_string(text_between(value, path)), path + 1)
               : value;
}

const char *setting_text(const struct config_edit *config, const char *rule,
                         const struct server *server, const char *setting, const char *label,
                         const char *value)
{
    if (!text_is_utf8(text_of(value)))
        die("the value of %s is not UTF-8", label);
    if (!setting_is_secret(label, value))
        return with_user_home(value);
    const char *name = setting_secret_name(config, rule, server, setting, label);
    secret_store(config->invocation, NULL, name, text_of(value), 0);
    return format("${%s}", name);
}

/* Copying and moving. */

static struct text secret_value(struct config_edit *config, const char *name)
{
    struct secret *secret = secret_declared(config, name);
    if (!secret)
        return secret_env_line(config, name)->value;
    const struct fetch_options options = fetch_options_for(config->result->request, MAY_PROMPT);
    result_fetch_secrets(config->result, &(secret_list){&secret, 1}, &options);
    if (!secret->value.data)
        die("%s cannot be had: %s", name,
            secret->failure ? secret->failure : "it has no stored value");
    return secret->value;
}

/* Gives the target these keys of the name's declaration. A binding of its own stays. */
static void copy_keys(struct config_edit *from, struct config_edit *target, const char *name,
                      const char *const *keys)
{
    for (const bool is_bound = secret_binding(target, name); *keys; keys++) {
        const struct node *value = edit_intended(from->own, NAMES("secrets", name, *keys));
        if (value && !(is_bound && is_one_of(*keys, NAMES("servers", "hosts"))))
            edit_put(target->own, NAMES("secrets", name, *keys), node_to_json(value, NULL, NULL));
    }
}

/* Gives the target the same address or command, with all its options. */
static void copy_link(struct config_edit *from, struct config_edit *target, struct secret secret)
{
    if (!secret.manager)
        die("%s cannot be had: %s", secret.name, secret.failure);
    copy_keys(from, target, secret.name,
              NAMES("command", "account", "env", "ttl", "timeout", "servers", "hosts"));
    /* A relative path starts at the folder of its mcpconf.yaml, so it cannot stay as it is. */
    if (secret.address && secret.manager->follows_file && secret.address[0] != '~' &&
        !path_is_absolute(secret.address))
        secret.address = config_label(from, path_join(path_parent(secret.at.file), secret.address));
    const bool has_keys = edit_intended(target->own, NAMES("secrets", secret.name));
    if (secret_address(&secret))
        edit_put(target->own, NAMES("secrets", secret.name, has_keys ? "from" : NULL),
                 json_from_label(secret_address(&secret)));
    secret_save(target, secret.name, format("now comes from %s", secret.manager->name));
}

static void copy_secret(struct config_edit *from, struct config_edit *target, const char *store,
                        const char *name)
{
    const struct secret *secret = secret_declared(from, name);
    if (secret && !store && !secret_store_item(from, name)) {
        copy_link(from, target, *secret);
        return;
    }
    const struct text value = secret_value(from, name);
    copy_keys(from, target, name, NAMES("servers", "hosts"));
    /* A value in a manager must not drop into a file only because --store was left out. */
    secret_put(target, secret && !store ? secret->manager->name : store, name, value);
}

/* Dies if taking the name out of the .env would change the meaning of a line. */
static void check_leaving(const struct config_edit *from, const char *name)
{
    const struct table *lines = secret_env_lines(from);
    for (void *at = table_first(lines); at; at = table_next(lines, at)) {
        const struct variable *line = table_value(at);
        if (line)
            FOR_EACH(expansion, &line->expansions)
                if (text_is(table_key(at), name) || text_is(expansion->name, name))
                    die("%s cannot move, because %s expands %s; write the value there first", name,
                        config_label(from, position_label(line->at)), text_label(expansion->name));
    }
}

void secrets_transfer(struct config_edit *from, const string_list *names, const char *profile,
                      const char *store, enum secrets_transfer transfer)
{
    struct config_edit *target = profile ? config_open_profile(from->invocation, profile, 0) : NULL;
    if (strings_equal(profile, from->profile->name))
        die("%s is the profile in force here; name the one to take it from with --profile",
            profile);
    FOR_EACH(name, names) {
        if (!secret_is_stored(from, *name))
            die_on(secret_unknown(from, *name));
        if (target && secret_is_stored(target, *name))
            die("the profile %s has its own %s; to replace it, first run: mcpconf secret rm %s "
                "--profile %s",
                profile, *name, path_quoted(*name), profile);
        if (transfer == SECRETS_MOVE)
            check_leaving(from, *name);
    }
    FOR_EACH(name, names) {
        if (target)
            copy_secret(from, target, store, *name);
        else
            secret_put(from, store, *name, secret_value(from, *name));
        if (target && transfer == SECRETS_MOVE)
            secret_remove(from, *name);
    }
}
