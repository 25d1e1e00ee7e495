#include "core/link/entry_keys.h"

#include "core/clients/own_keys.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/link/passed_variables.h"

/* Those that any client's entry may have. */
static const char *const common_start_keys[] = {
    "command", "args",    "env",       "environment", "envFile",   "cwd",           "type",
    "url",     "httpUrl", "serverUrl", "headers",     "transport", "transportType", NULL};

static bool is_under(const char *path, const char *key)
{
    struct text rest = text_of(path ? path : "");
    return path && text_is(text_take_until(&rest, '/'), key);
}

static bool is_login_key(const struct dialect_key *keys, const char *key)
{
    for (; keys && keys->path; keys++)
        if (role_traits(keys->role)->is_login_setting && is_under(keys->path, key))
            return true;
    return false;
}

static bool is_start_key(const struct client *client, const char *key)
{
    const struct user_entry *style = &client->user_entry;
    const char *const words[] = {style->command_key, style->env_key, style->url_key,
                                 style->headers_key, style->variables_key};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (is_under(words[i], key))
            return true;
    if (strcmp(key, "oauth") == 0)
        return !style->holds_tokens;
    return is_one_of(key, common_start_keys) ||
           (style->start_keys && is_one_of(key, style->start_keys)) ||
           (client->dialect.login_keys && is_one_of(key, client->dialect.login_keys)) ||
           is_login_key(client->dialect.keys, key) || is_login_key(portable_dialect.keys, key);
}

static json_t *keys_of(const struct client *client, json_t *entry, bool start)
{
    json_t *chosen = json_object();
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at))
        if (is_start_key(client, json_object_iter_key(at)) == start)
            json_put(chosen, table_key(at), json_object_iter_value(at));
    return chosen;
}

json_t *start_keys_of(const struct client *client, json_t *entry)
{
    return keys_of(client, entry, true);
}

json_t *own_keys_of(const struct client *client, json_t *entry)
{
    return keys_of(client, entry, false);
}

const char *start_keys_digest(const struct client *client, json_t *entry)
{
    return format("%.8s",
                  digest_of(text_of(json_dumps(start_keys_of(client, entry), JSON_SORT_KEYS))));
}

json_t *with_start_keys(const struct client *client, json_t *entry, json_t *start)
{
    json_t *changed = json_object();
    if (client->user_entry.repeats_name)
        entry_set(changed, "name", json_object_get(entry, "name"));
    json_object_update(changed, start);
    json_object_update(changed, own_keys_of(client, entry));
    return changed;
}

json_t *command_keys(const struct client *client, json_t *command, json_t *args)
{
    const struct user_entry *style = &client->user_entry;
    json_t *keys = json_object();
    entry_set(keys, "type", json_string(style->local_type));
    if (style->has_command_list) {
        command = json_pack("[O]", command);
        json_array_extend(command, args);
    }
    entry_set(keys, style->command_key ? style->command_key : "command", command);
    if (!style->has_command_list)
        entry_set(keys, "args", args ? args : json_array());
    return keys;
}

json_t *exec_keys(const struct client_config *config, const struct offer *offer, json_t *entry)
{
    const struct client *client = config->client;
    json_t *args = json_pack("[sss]", "exec", "--for", client->name);
    if (config->record->profile)
        json_array_extend(args, json_pack("[ss]", "--profile", config->record->profile));
    if (offer->server[0] == '-')
        json_array_append(args, json_string("--"));
    json_array_append(args, json_from_label(offer->server));
    json_t *keys =
        command_keys(client, escaped(json_from_label(config->home->program), client->format.escape),
                     escaped(args, client->format.escape));
    if (json_object_get(entry, "command")) {
        json_object_del(keys, "type");
        entry_set(keys, "type", json_object_get(entry, "type"));
    }
    carry_surroundings(config->home, client, offer, keys);
    carry_servers_variables(client, offer, keys);
    return keys;
}

void put_at_key(json_t *entry, const char *key, json_t *value)
{
    struct text inner = text_of(key);
    const char *outer = text_string(text_take_until(&inner, '/'));
    if (value && inner.size > 0)
        json_put(json_member_or_new(entry, outer, json_object), inner, value);
    else
        entry_set(entry, outer, value);
}

static void add_timeout(json_t *settings, const struct dialect_key *key, double duration)
{
    if (key && !strchr(key->path, '/'))
        put_at_key(settings, key->path,
                   key->unit == UNIT_MILLISECONDS ? milliseconds(duration) : seconds(duration));
}

static void add_filter(json_t *settings, const struct dialect_key *key, json_t *tools)
{
    if (key)
        put_at_key(settings, key->path, tools);
}

static void add_own_part(json_t *settings, const struct client *client, const struct part *part)
{
    const char *key = text_string((part->parent ? part->parent : part->value)->key);
    if (part->role != ROLE_OTHER || part->client != client || is_start_key(client, key) ||
        value_needs_hiding(part->value))
        return;
    json_put(part->parent ? json_member_or_new(settings, key, json_object) : settings,
             part->value->key, value_print(part->value, POLICY_REVEAL));
}

json_t *settings_of(const struct client *client, const struct definition *definition)
{
    const struct server *server = &definition->server;
    json_t *settings = json_object();
    if (!server->fields)
        return settings;
    const struct print_options printing = {.policy = POLICY_MASK, .client = client};
    struct server tuning = *server;
    tuning.parts.count = 0;
    FOR_EACH(part, &server->parts)
        if (role_traits(part->role)->is_tuning)
            *VECTOR_ADD(&tuning.parts) = *part;
    const struct printed_server printed = server_print(&tuning, &printing);
    add_timeout(settings, setting_key(client, ROLE_TIMEOUT), printed.timeout_seconds);
    add_timeout(settings, setting_key(client, ROLE_CONNECT_TIMEOUT),
                printed.connect_timeout_seconds);
    add_filter(settings, setting_key(client, ROLE_ONLY_TOOLS), printed.only_tools);
    add_filter(settings, setting_key(client, ROLE_WITHOUT_TOOLS), printed.without_tools);
    FOR_EACH(part, &server->parts)
        add_own_part(settings, client, part);
    return settings;
}

bool is_filter_key(const struct client *client, const char *key)
{
    const struct dialect_key *only = setting_key(client, ROLE_ONLY_TOOLS);
    const struct dialect_key *without = setting_key(client, ROLE_WITHOUT_TOOLS);
    return (only && is_under(only->path, key)) || (without && is_under(without->path, key));
}

json_t *required_keys(const struct client *client, const char *name)
{
    const struct user_entry *style = &client->user_entry;
    json_t *keys = style->required ? json_loads(style->required, 0, NULL) : json_object();
    entry_set(keys, "name", style->repeats_name ? json_from_label(name) : NULL);
    return keys;
}

bool has_users_keys(const struct client *client, json_t *entry, const json_t *settings)
{
    const json_t *required = required_keys(client, json_member_string(entry, "name"));
    json_t *own = own_keys_of(client, entry);
    const char *key;
    json_t *value;
    json_object_foreach(own, key, value)
        if (!json_equal(value, json_object_get(settings, key)) &&
            !json_equal(value, json_object_get(required, key)))
            return true;
    return variables_not_carried(client, entry) != NULL;
}

bool switch_entry(const struct client *client, json_t *entry, bool is_on)
{
    bool has_switch = false;
    for (const char *const *key = NAMES("enabled", "disabled"); *key; key++)
        if (json_object_get(entry, *key)) {
            json_object_set(entry, *key, json_boolean(is_on == (strcmp(*key, "enabled") == 0)));
            has_switch = true;
        }
    const char *key = client->user_entry.switch_key;
    if (!has_switch && !is_on && key)
        json_object_set(entry, key, json_boolean(strcmp(key, "disabled") == 0));
    return has_switch || key;
}
