/*
 * A map from text to pointers that keeps the order of insertion, and lives in the arena.
 *
 * It is a jansson object whose integers are the pointers. That gives a seeded hash, which a hostile
 * file cannot flood, with no hash table of our own. The object must never be printed as JSON.
 */
#pragma once

#include <jansson.h>

#include "core/base/text.h"

/* A zeroed one is empty. */
struct table {
    json_t *object;
};

void table_put(struct table *table, struct text key, const void *value);
void *table_get(const struct table *table, struct text key);

/* Gives the key's value. A new key first gets `size` zeroed bytes as its value. */
void *table_slot(struct table *table, struct text key, size_t size);

/*
 * These walk a table: for (void *at = table_first(table); at; at = table_next(table, at)). A key's
 * bytes are followed by a NUL.
 */
void *table_first(const struct table *table);
void *table_next(const struct table *table, void *position);
struct text table_key(void *position);
void *table_value(void *position);

/* Leaves out each string that has come before. */
string_list string_list_unique(const string_list *strings);
