/* application/x-www-form-urlencoded: the queries and the bodies of OAuth's requests. */
#pragma once

#include "core/base/text.h"

const char *form_encode(struct text text);

/* Adds nothing for a value that is NULL or empty. */
void form_add(struct buffer *form, const char *name, const char *value);

/* The decoded value. NULL if the name is missing or repeated, or its value is malformed. */
const char *form_get(struct text form, const char *name);

bool form_has(struct text form, const char *name);
