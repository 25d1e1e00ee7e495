#include "core/clients/rewrite.h"

struct node *map_copy(const struct node *map)
{
    struct node *copy = node_new(NODE_MAP, map ? map->line : 0, text_of(""));
    FOR_EACH_MEMBER(member, map)
        node_add(copy, *member);
    return copy;
}

static struct member *member_named(const struct node *map, struct text key)
{
    FOR_EACH(member, &map->members)
        if (text_equals(member->key, key))
            return member;
    return NULL;
}

void map_put(struct node *map, struct text key, const struct node *value)
{
    struct member *earlier = member_named(map, key);
    if (earlier)
        earlier->value = value;
    else
        node_add(map, (struct member){key, value->line, value});
}

void map_put_text(struct node *map, const char *key, const char *text)
{
    map_put(map, text_of(key), node_new(NODE_STRING, map->line, text_of(text)));
}

const struct node *map_take(struct node *map, const char *key)
{
    struct member *member = member_named(map, text_of(key));
    if (!member)
        return NULL;
    const struct node *value = member->value;
    const struct member *end = map->members.items + --map->members.count;
    memmove(member, member + 1, (size_t)(end - member) * sizeof *member);
    return value;
}

void map_rename(struct node *map, const char *key, const char *new_key)
{
    struct member *member = member_named(map, text_of(key));
    if (member && !node_get(map, new_key))
        member->key = text_of(new_key);
}

void map_hoist(struct node *map, const char *key)
{
    if (!node_is(node_get(map, key), NODE_MAP))
        return;
    const struct node *inner = map_take(map, key);
    struct table index = {0};
    FOR_EACH(member, &inner->members)
        node_put(map, &index, *member);
}

void map_add_under(struct node *map, const char *key, struct text name, const struct node *value)
{
    const struct node *parent = node_get(map, key);
    const bool is_absent = !parent || parent->kind == NODE_NULL;
    if (!is_absent && (parent->kind != NODE_MAP || member_named(parent, name)))
        return;
    struct node *copy = map_copy(parent);
    node_add(copy, (struct member){name, value->line, value});
    map_put(map, text_of(key), copy);
}

void map_take_bare_url_for_sse(struct node *map)
{
    if (node_get(map, "url") && !node_get(map, "type") && !node_get(map, "httpUrl"))
        map_put_text(map, "type", "sse");
}

void map_drop_if_empty(struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    if (node_is_container(value) && value->members.count == 0)
        map_take(map, key);
}

struct node *reference_to(const char *prefix, const struct node *name)
{
    const char *written = format("%s${env:%s}", prefix, text_string(node_text(name)));
    return node_new(NODE_STRING, name->line, text_of(written));
}

static void add_optional(struct node *map, const char *key, struct text name,
                         const struct node *variable)
{
    struct node *reference = reference_to("", variable);
    reference->is_optional = true;
    if (node_text(variable).size > 0)
        map_add_under(map, key, name, reference);
}

void map_add_optional_variables(struct node *map)
{
    FOR_EACH_MEMBER(header, node_get(map, "env_http_headers"))
        add_optional(map, "headers", header->key, header->value);
    FOR_EACH_MEMBER(item, node_get(map, "env_vars")) {
        const struct node *named = node_get(item->value, "name");
        const struct node *name = named ? named : item->value;
        add_optional(map, "env", node_text(name), name);
    }
}
