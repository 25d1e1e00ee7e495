/* What all parsers share: decoding a file as an editor saved it, limits, and errors. */
#pragma once

#include "core/base/fault.h"
#include "core/base/text.h"

/*
 * Drops a byte order mark and a Markdown fence around the whole, and makes every line end "\n".
 * Lines keep their numbers. Fails with -EILSEQ for UTF-16 and UTF-32.
 */
int decode(struct text saved, struct text *plain, struct fault *error);

/* Fills in an error at a byte offset of the text, and returns -EBADMSG. */
int fault_at_offset(struct fault *error, struct text text, size_t offset, const char *cause,
                    const char *cure);

/* The length of the space, or pasted look-alike of one, that the text starts with; else 0. */
size_t space_length(struct text text);

/* Gives the cause if a value at this depth and count is past a limit, and else NULL. */
const char *document_limit_passed(size_t depth, size_t values);

extern const char document_limit_cure[];
extern const char not_utf8_cause[];
extern const char not_utf8_cure[];
