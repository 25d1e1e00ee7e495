#include "core/base/table.h"

static void *pointer_in(const json_t *integer)
{
    return (void *)(intptr_t)json_integer_value(integer); // NOLINT(performance-no-int-to-ptr)
}

void table_put(struct table *table, struct text key, const void *value)
{
    if (!table->object)
        table->object = json_object();
    json_object_setn_new_nocheck(table->object, key.data, key.size, json_integer((intptr_t)value));
}

void *table_get(const struct table *table, struct text key)
{
    return pointer_in(json_object_getn(table->object, key.data, key.size));
}

void *table_slot(struct table *table, struct text key, size_t size)
{
    void *value = table_get(table, key);
    if (!value)
        table_put(table, key, value = arena_alloc(size));
    return value;
}

void *table_first(const struct table *table)
{
    return json_object_iter(table->object);
}

void *table_next(const struct table *table, void *position)
{
    return json_object_iter_next(table->object, position);
}

struct text table_key(void *position)
{
    return (struct text){json_object_iter_key(position), json_object_iter_key_len(position)};
}

void *table_value(void *position)
{
    return pointer_in(json_object_iter_value(position));
}

string_list string_list_unique(const string_list *strings)
{
    struct table seen = {0};
    string_list once = {0};
    FOR_EACH(string, strings) {
        if (!table_get(&seen, text_of(*string)))
            string_list_add(&once, *string);
        table_put(&seen, text_of(*string), *string);
    }
    return once;
}
