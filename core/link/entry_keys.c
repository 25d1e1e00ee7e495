#include "core/link/entry_keys.h"

#include "core/base/json.h"
#include "core/clients/writer.h"

/* These are read in every dialect, besides the keys of the portable one. */
static const char *const common_start_keys[] = {
    "environment", "envFile", "type", "httpUrl", "serverUrl", "transport", "transportType", NULL};

static bool is_under(const char *path, const char *key)
{
    return path && text_is((struct text){path, strcspn(path, "/")}, key);
}

static bool is_connecting_key(const struct dialect_key *keys, const char *key)
{
    for (; keys && keys->path; keys++)
        if (role_traits(keys->role)->applies_to != FOR_ANY_SERVER && keys->role != ROLE_BRIDGE &&
            is_under(keys->path, key))
            return true;
    return false;
}

bool is_start_key(const struct client *client, const char *key)
{
    const struct user_entry *style = &client->user_entry;
    if (strcmp(key, "oauth") == 0)
        return !style->holds_tokens;
    return is_one_of(key, common_start_keys) || is_under(style->variables_key, key) ||
           is_one_of(key, style->start_keys) || is_one_of(key, client->dialect.login_keys) ||
           is_connecting_key(client->dialect.keys, key) ||
           is_connecting_key(portable_dialect.keys, key);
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

json_t *with_start_keys(const struct client *client, json_t *entry, json_t *start)
{
    json_t *changed = json_object();
    if (client->user_entry.repeats_name)
        entry_set(changed, "name", json_object_get(entry, "name"));
    json_object_update(changed, start);
    json_object_update(changed, own_keys_of(client, entry));
    return changed;
}

void list_name_once(json_t *entry, const char *key, const char *name)
{
    json_t *names = json_member_or_new(entry, key, json_array);
    FOR_EACH_JSON(listed, names)
        if (text_is(json_text(listed.value), name))
            return;
    json_array_append(names, json_from_label(name));
}

bool is_filter_key(const struct client *client, const char *key)
{
    const struct dialect_key *only = key_for_role(client->dialect.keys, ROLE_ONLY_TOOLS);
    const struct dialect_key *without = key_for_role(client->dialect.keys, ROLE_WITHOUT_TOOLS);
    return (only && is_under(only->path, key)) || (without && is_under(without->path, key));
}

json_t *required_keys(const struct client *client, const char *name)
{
    const struct user_entry *style = &client->user_entry;
    json_t *keys = style->required ? json_loads(style->required, 0, NULL) : json_object();
    entry_set(keys, "name", style->repeats_name ? json_from_label(name) : NULL);
    return keys;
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

key_path_list entry_containers(const struct client *client, const struct node *root)
{
    key_path_list paths = {0};
    for (const char *const *place = client->dialect.places; *place; place++)
        if (node_is_container(node_at(root, *place)))
            *VECTOR_ADD(&paths) = key_path_along(NAMES(NULL), *place);
    const char *place = client->dialect.places[0];
    FOR_EACH_MEMBER(project, client->projects_key ? node_get(root, client->projects_key) : NULL)
        if (node_or_empty(node_get(project->value, place))->members.count > 0)
            *VECTOR_ADD(&paths) =
                key_path_below(NAMES(client->projects_key, text_string(project->key)), place);
    return paths;
}

/*
 * OpenCode's second layout keeps its entries in "mcp/servers". In its first, that is where a server
 * named "servers" would stand, which is told by its "type".
 */
const char *const *entry_path_for(const struct client *client, const struct node *root,
                                  const char *name)
{
    const char *const *places = client->dialect.places;
    const char *chosen = places[0];
    while (*++places) {
        const struct node *container = node_at(root, *places);
        if (node_is_container(container) && !node_is(node_get(container, "type"), NODE_STRING))
            chosen = *places;
    }
    return key_path_below(key_path_along(NAMES(NULL), chosen), name);
}
