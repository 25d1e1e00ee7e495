/* Counted strings, which may hold NUL, and a buffer to build them in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/vector.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

struct text {
    const char *data;
    size_t size;
};

typedef VECTOR(struct text) text_list;

struct text text_of(const char *string);
struct text text_between(const char *start, const char *end);
struct text text_after(struct text text, size_t skipped);
const char *text_end(struct text text);
struct text text_trim(struct text text);

bool text_equals(struct text text, struct text other);
bool text_is(struct text text, const char *string);
bool text_is_any_case(struct text text, const char *string);
bool text_starts_with(struct text text, const char *prefix);
bool text_ends_with(struct text text, const char *suffix);
bool text_contains(struct text text, const char *part);
bool text_is_utf8(struct text text);

/* How many leading bytes are among, or not among, the given characters. */
size_t text_span(struct text text, const char *accepted);
size_t text_span_until(struct text text, const char *rejected);

/* Moves past the prefix, if the text starts with it. */
bool text_skip(struct text *text, const char *prefix);

/* Takes the text up to the next separator, and moves past both. */
struct text text_take_until(struct text *text, char separator);

/* Reads a time such as 90, 30s, 5m, 1h or 2d. Returns -1 for anything else. */
double text_to_seconds(const char *written);

/* A NUL-terminated copy. */
const char *text_string(struct text text);

/* The same for use in messages: cut short where it is absurdly long. */
const char *text_label(struct text text);

const char *format(const char *pattern, ...) PRINTF_LIKE(1);
const char *join(const string_list *list, const char *separator);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* From a list that ends with NULL. */
string_list string_list_of(const char *const *strings);

/* By their bytes. */
void string_list_sort(string_list *list);

/* True if the string is in a list that ends with NULL. */
bool is_one_of(const char *string, const char *const *list);

/* The length of the C1 control, zero-width or direction mark that UTF-8 starts with, or 0. */
size_t invisible_length(const char *string);

/* Valid UTF-8 that cannot move, colour or reorder a terminal's text: other bytes become \xNN. */
const char *printable(const char *string);

/* What to write for the byte at this index, or NULL to keep it. */
typedef const char *byte_escaper(struct text text, size_t index);
struct text text_escaped(struct text text, byte_escaper *escape);

struct buffer {
    char *data; /* NUL-terminated once anything was added */
    size_t size;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, struct text text);
void buffer_add_string(struct buffer *buffer, const char *string);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_add_code_point(struct buffer *buffer, uint32_t code); /* as UTF-8 */
void buffer_reserve(struct buffer *buffer, size_t extra);
struct text buffer_text(const struct buffer *buffer);

#define ASCII_DIGITS "0123456789"
#define ASCII_UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ASCII_LOWER "abcdefghijklmnopqrstuvwxyz"
#define ASCII_WORD ASCII_UPPER ASCII_LOWER ASCII_DIGITS "_"
