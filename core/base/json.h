/* Between jansson's values and struct text. */
#pragma once

#include <jansson.h>

#include "core/base/text.h"

/* The text must be UTF-8. */
json_t *json_from_text(struct text text);

/* For a path or a message: null for NULL, and escapes for bytes that are not UTF-8. */
json_t *json_from_label(const char *label);

/* Empty unless the value is a string. */
struct text json_text(const json_t *value);

/* NULL unless the member is a string. */
const char *json_member_string(const json_t *object, const char *key);

/* A list's strings. Takes NULL. */
string_list json_strings(const json_t *list);

/* The reverse, with each string taken as a label. */
json_t *json_from_strings(const string_list *strings);

void json_put(json_t *object, struct text key, json_t *value);

/* The member, made by make() if it is missing. */
json_t *json_member_or_new(json_t *object, const char *key, json_t *(*make)(void));

/* Indented, with a final newline. Fails with -EFBIG past the size of a generated file. */
int json_print(const json_t *value, size_t flags, struct text *printed);

/* Whether json_print() would succeed, at none of its cost in memory. */
bool json_fits(const json_t *value);

/* On one line. */
const char *json_line(const json_t *value);

/* Printed JSON or TOML of the same meaning, with \uXXXX for what could steer a terminal. */
struct text json_printable(struct text printed);
