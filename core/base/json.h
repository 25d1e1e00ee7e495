/* Conversions between jansson's values and our strings, and the printing of JSON. */
#pragma once

#include <jansson.h>

#include "core/base/text.h"

/* One item of a list, or one member of an object. */
struct json_item {
    const json_t *container;
    const char *key; /* NULL in a list */
    json_t *value;
    size_t index;
    void *next; /* It is jansson's iterator, taken early so that the loop may delete `value`. */
};

/*
 * Visits the items of a list or the members of an object, and nothing in any other value or NULL.
 * The loop may replace the current item, or delete the current member.
 */
#define FOR_EACH_JSON(item, container)                                                             \
    for (struct json_item item = {container}; json_next(&(item));)
bool json_next(struct json_item *item);

/* The text must be UTF-8. */
json_t *json_from_text(struct text text);

/*
 * Takes a string that need not be UTF-8, such as a path, and escapes it if it is not. NULL gives
 * null.
 */
json_t *json_from_label(const char *label);

/* Empty unless the value is a string. */
struct text json_text(const json_t *value);

/* NULL unless the member is a string. */
const char *json_member_string(const json_t *object, const char *key);

/* Gives a list's strings, with "" for any other item. NULL counts as an empty list. */
string_list json_strings(const json_t *list);

/* Makes a list of strings, each as json_from_label() does. */
json_t *json_from_strings(const string_list *strings);

/* Sets a member, whose key must be UTF-8 and may hold NUL. */
void json_put(json_t *object, struct text key, json_t *value);

/* The member, made by make() if it is missing. */
json_t *json_member_or_new(json_t *object, const char *key, json_t *(*make)(void));

/* Prints it indented, with a final newline. Fails with -EFBIG past LIMIT_OUTPUT_BYTES. */
int json_print(const json_t *value, size_t flags, struct text *printed);

/* Whether json_print() would succeed, at none of its cost in memory. */
bool json_fits(const json_t *value);

/* Rewinds the arena, but keeps a copy of the map or list that much work has made. */
json_t *json_rewind_keeping(struct arena_mark mark, const json_t *value);

/* Prints the value on one line. Past the size of a generated file, it abandons the work. */
const char *json_line(const json_t *value);

/*
 * Takes printed JSON or TOML, and writes each character that could steer a terminal as \uXXXX. The
 * meaning stays the same.
 */
struct text json_printable(struct text printed);
