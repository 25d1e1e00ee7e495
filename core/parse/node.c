#include "core/parse/node.h"

#include "core/base/json.h"

/* Up to this many keys, comparing them all beats building a hash table. */
enum { SMALL_MAP = 8 };

struct node *node_new(enum node_kind kind, unsigned line, struct text text)
{
    return arena_copy(&(struct node){.kind = kind, .line = line, .text = text},
                      sizeof(struct node));
}

struct node *node_typed(json_t *value, unsigned line, struct text text)
{
    static const enum node_kind kinds[] = {
        [JSON_OBJECT] = NODE_MAP,     [JSON_ARRAY] = NODE_LIST,  [JSON_STRING] = NODE_STRING,
        [JSON_INTEGER] = NODE_NUMBER, [JSON_REAL] = NODE_NUMBER, [JSON_TRUE] = NODE_BOOLEAN,
        [JSON_FALSE] = NODE_BOOLEAN,  [JSON_NULL] = NODE_NULL};
    struct node *node = node_new(value ? kinds[json_typeof(value)] : NODE_STRING, line, text);
    node->typed = json_is_number(value) || json_is_boolean(value) ? value : NULL;
    return node;
}

void node_add(struct node *container, struct member member)
{
    *VECTOR_ADD(&container->members) = member;
}

/* Both searches give the number of members for a key that is not among them. */
static size_t find_member(const struct node *map, struct text key)
{
    size_t position = 0;
    while (position < map->members.count && !text_equals(map->members.items[position].key, key))
        position++;
    return position;
}

static size_t find_indexed(const struct node *map, struct table *index, struct text key)
{
    if (map->members.count <= SMALL_MAP)
        return find_member(map, key);
    for (size_t i = json_object_size(index->object); i < map->members.count; i++)
        table_put(index, map->members.items[i].key, arena_copy(&i, sizeof i));
    const size_t *position = table_get(index, key);
    return position ? *position : map->members.count;
}

struct member *node_find(struct node *map, struct table *index, struct text key)
{
    const size_t position = find_indexed(map, index, key);
    return position < map->members.count ? &map->members.items[position] : NULL;
}

void node_put(struct node *map, struct table *index, struct member member)
{
    const size_t position = find_indexed(map, index, member.key);
    const bool is_new = position == map->members.count;
    member.replaced = is_new ? NULL : map->members.items[position].value;
    *(is_new ? VECTOR_ADD(&map->members) : &map->members.items[position]) = member;
}

const struct node *node_get(const struct node *map, const char *key)
{
    if (!node_is(map, NODE_MAP))
        return NULL;
    const size_t position = find_member(map, text_of(key));
    return position < map->members.count ? map->members.items[position].value : NULL;
}

struct text place_key(const struct place *place)
{
    const bool in_map = place && place->container->kind == NODE_MAP;
    return in_map ? place->container->members.items[place->index].key : text_of("");
}

const char *place_label(const struct place *place)
{
    if (!place)
        return "";
    const char *outer = place_label(place->parent);
    if (place->container->kind == NODE_LIST)
        return format("%s[%zu]", outer, place->index);
    const char *key = text_label(place_key(place));
    return place->parent ? text_label(text_of(format("%s.%s", outer, key))) : key;
}

static json_t *convert_at(const struct node *node, const struct place *place,
                          scalar_converter *convert, void *context)
{
    if (!node_is_container(node)) {
        if (convert)
            return convert(context, node, place);
        return node->kind == NODE_STRING ? json_from_text(node->text)
               : node->kind == NODE_NULL ? json_null()
                                         : node->typed;
    }
    json_t *container = node->kind == NODE_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        json_t *value =
            convert_at(member->value, &(struct place){place, node, i}, convert, context);
        if (node->kind == NODE_MAP)
            json_put(container, member->key, value);
        else
            json_array_append(container, value);
    }
    return container;
}

json_t *node_to_json(const struct node *node, scalar_converter *convert, void *context)
{
    return convert_at(node, NULL, convert, context);
}

const struct node *node_from_json(json_t *value)
{
    struct node *node = node_typed(value, 0, json_text(value));
    FOR_EACH_JSON(item, value) {
        const struct text key =
            item.key ? table_key(json_object_key_to_iter(item.key)) : text_of("");
        node_add(node, (struct member){key, .value = node_from_json(item.value)});
    }
    return node;
}

const struct node *node_given(const struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    return node_is(value, NODE_NULL) ? NULL : value;
}

const struct node *node_at(const struct node *root, const char *path)
{
    for (struct text rest = text_of(path); root && rest.size > 0;)
        root = node_get(root, text_string(text_take_until(&rest, '/')));
    return root;
}

struct text node_text(const struct node *node)
{
    return node && !node_is_container(node) && node->kind != NODE_NULL ? node->text : text_of("");
}

const struct node *node_or_empty(const struct node *node)
{
    static const struct node empty = {NODE_MAP};
    return node ? node : &empty;
}

bool node_lists(const struct node *list, struct text item)
{
    FOR_EACH_MEMBER(member, list)
        if (text_equals(node_text(member->value), item))
            return true;
    return false;
}
