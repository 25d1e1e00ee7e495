/* Seeded choices for property tests. A failure names its seed, which brings the same case back. */
#pragma once

#include <stdlib.h>

#include "core/base/text.h"

static inline void seed_chance(unsigned seed)
{
    srandom(seed + 1);
}

static inline size_t below(size_t limit)
{
    return limit > 0 ? (size_t)random() % limit : 0;
}

static inline bool one_in(size_t times)
{
    return below(times) == 0;
}

/* From a list that ends with NULL. */
static inline const char *any_of(const char *const *choices)
{
    const string_list list = string_list_of(choices);
    return list.count > 0 ? list.items[below(list.count)] : "";
}

/* Text that some format would misread if it were written without care. */
static inline const char *awkward_text(void)
{
    static const char *const pieces[] = {
        "a",    "no",  "010",      "1.5",    "~",      "",       " ", " #x", "a: b", ":",
        "it's", "\"",  "\\",       "\n",     "\r",     "\t",     "*", "- ",  "[",    "}",
        ",",    "%",   "<<",       "\x7f",   "\u2603", "\u00a0", "$", "{",   "=",    "@",
        "```",  "---", "\xc2\x85", "\u2028", "\ufeff", "\uffff", NULL};
    return format("%s%s", any_of(pieces), one_in(2) ? any_of(pieces) : "");
}
