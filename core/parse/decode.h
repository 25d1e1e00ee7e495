/* Text as editors save it and people paste it. */
#pragma once

#include "core/base/fault.h"
#include "core/base/text.h"

/*
 * Drops a byte order mark and a Markdown fence around the whole, and makes every line end "\n".
 * Lines keep their numbers. Fails with -EILSEQ for UTF-16 and UTF-32. Text that is decoded already
 * is not copied, so the nodes that are parsed from it point into it.
 */
int decode(struct text saved, struct text *plain, struct fault *error);

extern const char not_utf8_cure[];

/* The length of the space, or pasted look-alike of one, that the text starts with; else 0. */
size_t space_length(struct text text);

/* Moves past such spaces. Returns whether there were any. */
bool skip_spaces(struct text *text);
