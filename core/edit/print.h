/*
 * New members as YAML and JSON write them. No text is indented on its first line, or has a line end
 * after its last.
 */
#pragma once

#include "core/parse/node.h"

/* A member of that container, in a block that starts at the column or between brackets. */
const char *print_yaml_member(const struct node *container, struct text key,
                              const struct node *value, int column);

/* The blanks before a JSON member, and those that each level adds. Both are NULL for one line. */
struct json_layout {
    const char *indent;
    const char *step;
    bool spreads_lists; /* Even a list of words has a line for each. */
};

const char *print_json_member(const struct node *container, struct text key,
                              const struct node *value, struct json_layout layout);
