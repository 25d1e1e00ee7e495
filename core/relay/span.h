/*
 * JSON read in place: a span is the bytes of one value. Messages are passed on as they came, since
 * jansson refuses integers past int64 and lone surrogates, which real schemas hold.
 *
 * Only span_is_json() checks the grammar. The others take a checked span or an empty one, which
 * stands for a missing value, and treat a value of the wrong type as missing.
 */
#pragma once

#include "core/base/text.h"

/* Whether the text is one value, with no space around it and at most 512 levels deep. */
bool span_is_json(struct text text);

bool span_is_string(struct text value);
bool span_is_object(struct text value);
bool span_is_array(struct text value);

/* A place in an object or an array. */
struct span_item {
    struct text key; /* a string's span; empty in an array */
    struct text value;
    struct text rest;
    bool is_member;
};

struct span_item span_items(struct text container);
bool span_next(struct span_item *item);

#define FOR_EACH_SPAN(item, container)                                                             \
    for (struct span_item item = span_items(container); span_next(&(item));)

/* Of two members with one key the last counts, as it does in JavaScript, Python and Go. */
struct text span_member(struct text object, const char *key);

/* A string's content in UTF-8, with U+FFFD for a lone surrogate. It need not end in NUL. */
struct text span_string(struct text value);

/* Whether the value is that string. */
bool span_is(struct text value, const char *string);

/* A copy of the whole, with other bytes in place of a span inside it. */
struct text span_replace(struct text whole, struct text part, struct text replacement);
