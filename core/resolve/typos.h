/* The name that was probably meant by one that is not set. */
#pragma once

#include "core/resolve/lookup.h"

/* Its data is NULL if there is none. The count, kept across a render, bounds the search. */
struct text typo_find_meant(const struct scope *scope, struct text typed, size_t *names_compared);
