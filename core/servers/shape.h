/* Every client's way to write an entry, turned into that of mcp.json. */
#pragma once

#include "core/parse/node.h"

struct shape_fault {
    unsigned line; /* 0 for the entry as a whole */
    const char *cause;
    const char *cure;
};

/* Returns false, and fills in the fault, for an entry that must be left out. */
bool shape_normalise(const struct node *entry, const struct node **shaped,
                     struct shape_fault *fault);
