/* The single pass over a string: what is put in is never searched again. */
#pragma once

#include "core/resolve/binding.h"

struct piece {
    struct text text;                  /* what it adds to the result */
    const struct token *reference;     /* NULL for plain text */
    struct binding binding;            /* of that reference */
    const struct token *in_default_of; /* the reference whose default this is part of, if any */
};

/* Calls visit() for each piece in order, and stops at its first error. -E2BIG: nested too deep. */
int expand(const struct scope *scope, struct text text,
           int (*visit)(const struct piece *piece, void *context), void *context);
