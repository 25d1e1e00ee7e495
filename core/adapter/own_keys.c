#include "core/adapter/own_keys.h"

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

static bool add_login_setting(const struct translation *translation, const struct part *part,
                              json_t *entry)
{
    enum { HIGHEST_PORT = 65535 };
    const struct dialect_key *word = key_for_role(translation->client->dialect.keys, part->role);
    const double port = part->role == ROLE_CALLBACK_PORT ? value_number(part->value) : 0;
    if (!word || port > HIGHEST_PORT)
        return false;
    json_t *value = port > 0 ? json_integer((json_int_t)port)
                             : value_print(part->value, translation->printing->policy);
    if (part->role == ROLE_SCOPES)
        value = scopes_in_unit(value, word->unit);
    struct text inner = text_of(word->path);
    const struct text outer = text_take_until(&inner, '/');
    const bool is_command = part->role == ROLE_HEADERS_HELPER;
    put_at(entry, outer, inner,
           escaped(value, is_command ? NULL : translation->client->format.escape));
    return true;
}

static bool add_own_key(const struct translation *translation, const struct part *part,
                        json_t *entry)
{
    const struct client *client = translation->client;
    const struct text key = (part->parent ? part->parent : part->value)->key;
    if (part->dialect != &client->dialect || !client->dialect.own_keys ||
        !is_one_of(text_label(key), client->dialect.own_keys))
        return false;
    put_at(entry, key, part->parent ? part->value->key : text_of(""),
           escaped(value_print(part->value, translation->printing->policy), client->format.escape));
    return true;
}

void own_keys_add(const struct translation *translation, json_t *entry)
{
    string_list dropped = {0};
    FOR_EACH(part, &translation->typed->parts) {
        const bool is_kept = part->role == ROLE_OTHER
                                 ? add_own_key(translation, part, entry)
                                 : !role_traits(part->role)->is_login_setting ||
                                       add_login_setting(translation, part, entry);
        const bool is_meant_for_another = translation->typed->entry->dialect == &own_dialect &&
                                          part->dialect && part->dialect != &own_dialect;
        if (!is_kept && !is_meant_for_another)
            string_list_add(&dropped, part_label(part));
    }
    if (dropped.count > 0)
        translation_note(
            translation,
            format("these keys are dropped: %s", text_label(text_of(join(&dropped, ", ")))),
            "if they matter, define this server in the client's own config instead");
}
