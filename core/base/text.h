/* Counted strings, which may hold NUL, and a buffer to build them in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/arena.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

struct text {
    const char *data;
    size_t size;
};

typedef VECTOR(struct text) text_list;

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static inline struct text text_after(struct text text, size_t skipped)
{
    return (struct text){text.data + skipped, text.size - skipped};
}

static inline const char *text_end(struct text text)
{
    return text.data + text.size;
}

/* So many bytes from the offset on, or as many of those as the text has. */
struct text text_slice(struct text text, size_t offset, size_t size);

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

/* Takes the text up to the first of those characters, and leaves that one. */
struct text text_take_before(struct text *text, const char *stops);

/* Leaves out one final LF or CRLF. */
struct text text_without_newline(struct text text);

/* Reads a time such as 90, 30s, 5m, 1h or 2d. Returns -1 for anything else. */
double text_to_seconds(const char *written);

/* Gives a copy that ends in NUL. */
const char *text_string(struct text text);

/* Gives such a copy for a message, cut short if it is absurdly long. */
const char *text_label(struct text text);

/* Either string may be NULL, which equals only NULL. */
bool strings_equal(const char *one, const char *other);
bool starts_with(const char *string, const char *prefix);

/* This is sprintf() into the arena. */
const char *format(const char *pattern, ...) PRINTF_LIKE(1);
const char *join(const string_list *list, const char *separator);

/* Makes a list of strings that ends with NULL, as in is_one_of(word, NAMES("a", "b")). */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Takes a list that ends with NULL. */
string_list string_list_of(const char *const *strings);

bool string_list_has(const string_list *list, const char *string);
void string_list_add_all(string_list *list, string_list more);

/* Sorts by bytes, whatever the locale is. */
void string_list_sort(string_list *list);

/* True if the string is in a list that ends with NULL. The list itself may be NULL. */
bool is_one_of(const char *string, const char *const *list);

/*
 * If the UTF-8 string starts with a character that a terminal obeys or hides (a C1 control, a
 * zero-width character or a change of direction), this gives its length in bytes, and else 0.
 */
size_t invisible_length(const char *string);

/* Valid UTF-8 that cannot move, colour or reorder a terminal's text: other bytes become \xNN. */
const char *printable(const char *string);

/* Puts a backslash before each of those characters. */
const char *backslashed(const char *string, const char *special);

/* An escaper gives what to write for the byte at this index, or NULL to keep that byte. */
typedef const char *byte_escaper(struct text text, size_t index);
struct text text_escaped(struct text text, byte_escaper *escape);

/* Text that grows in the arena. A zeroed one is empty. */
struct buffer {
    char *data; /* NUL-terminated once anything was added */
    size_t size;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, struct text text);
void buffer_add_string(struct buffer *buffer, const char *string);
#define buffer_format(buffer, ...) buffer_add_string(buffer, format(__VA_ARGS__))
void buffer_add_terminated(struct buffer *buffer, const char *string); /* with its NUL */
void buffer_add_char(struct buffer *buffer, char character);
void buffer_add_code_point(struct buffer *buffer, uint32_t code); /* as UTF-8 */
void buffer_reserve(struct buffer *buffer, size_t extra);
struct text buffer_text(const struct buffer *buffer);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ASCII_DIGITS "0123456789"
#define ASCII_UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ASCII_LOWER "abcdefghijklmnopqrstuvwxyz"
#define ASCII_WORD ASCII_UPPER ASCII_LOWER ASCII_DIGITS "_"
