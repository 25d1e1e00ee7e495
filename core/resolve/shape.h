/* Checks an entry's types, and makes text of what must be text. */
#pragma once

#include "core/base/fault.h"
#include "core/parse/node.h"

enum shape {
    SHAPE_WHOLE,
    SHAPE_CHANGE, /* needs no command or url */
};

/* Returns false, and fills in the fault, for an entry that must be left out. */
bool shape_normalise(const struct node *entry, enum shape shape, const struct node **shaped,
                     struct fault *fault);
