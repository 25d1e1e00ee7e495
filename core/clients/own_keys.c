#include "core/clients/own_keys.h"

#include "core/base/json.h"

static json_t *scopes_in_unit(json_t *scopes, enum unit unit)
{
    if (json_is_string(scopes) == (unit == UNIT_SPACED))
        return scopes;
    if (unit == UNIT_SPACED) {
        const string_list words = json_strings(scopes);
        return json_string(join(&words, " "));
    }
    json_t *list = json_array();
    for (struct text rest = json_text(scopes); rest.size > 0;) {
        const struct text scope = text_take_until(&rest, ' ');
        if (scope.size > 0)
            json_array_append(list, json_from_text(scope));
    }
    return list;
}

static void put_at(json_t *entry, struct text outer, struct text inner, json_t *value)
{
    if (inner.size == 0)
        json_put(entry, outer, value);
    else
        json_put(json_member_or_new(entry, text_string(outer), json_object), inner, value);
}

static void add_login_setting(const struct translation *translation, const struct part *part,
                              json_t *entry)
{
    const struct dialect_key *key = key_for_role(translation->client->dialect.keys, part->role);
    json_t *value = part->role == ROLE_CALLBACK_PORT
                        ? json_integer((json_int_t)value_number(part->value))
                        : value_print(part->value, translation->printing->policy);
    if (part->role == ROLE_SCOPES)
        value = scopes_in_unit(value, key->unit);
    struct text inner = text_of(key->path);
    const struct text outer = text_take_until(&inner, '/');
    const bool is_command = part->role == ROLE_HEADERS_HELPER;
    put_at(entry, outer, inner,
           escaped(value, is_command ? NULL : translation->client->format.escape));
}

static void add_own_key(const struct translation *translation, const struct part *part,
                        json_t *entry)
{
    json_t *value = escaped(value_print(part->value, translation->printing->policy),
                            translation->client->format.escape);
    if (part->parent)
        put_at(entry, part->parent->key, part->value->key, value);
    else
        json_put(entry, part->value->key, value);
}

void own_keys_add(const struct translation *translation, json_t *entry)
{
    string_list dropped = {0};
    FOR_EACH(part, &translation->typed->parts) {
        if (route_is_bridge(translation->route) &&
            part_is_for_connecting(translation->client, part))
            continue;
        if (!client_takes_part(translation->client, part)) {
            /* A key under "clients" is no loss to the other clients. */
            if (!part->client || part->client == translation->client)
                string_list_add(&dropped, part_label(part));
        } else if (part->role == ROLE_OTHER) {
            add_own_key(translation, part, entry);
        } else if (role_traits(part->role)->is_login_setting) {
            add_login_setting(translation, part, entry);
        }
    }
    if (dropped.count > 0)
        translation_minor_note(
            translation,
            format("these keys are dropped: %s", text_label(text_of(join(&dropped, ", ")))),
            "if they matter, define this server in the client's own config instead");
}
