/* Rows of text in aligned columns. On a terminal they fit its width. */
#pragma once

#include "cli/messages.h"

enum tone { TONE_PLAIN, TONE_HEADING, TONE_DIM, TONE_GOOD, TONE_BAD };

struct columns_row {
    enum tone tone;
    string_list cells;
};

enum { MOST_COLUMNS = 8 };

/* A zeroed one is empty. */
struct columns {
    VECTOR(struct columns_row) rows;
    size_t widths[MOST_COLUMNS]; /* of the rows that were flushed */
};

/* The cells end with NULL. Any text may be in them: what could steer a terminal is escaped. */
void columns_add(struct columns *columns, enum tone tone, const char *const *cells);

void columns_print(const struct columns *columns);

/* Prints the rows and removes them. Later rows line up with these, unless they are wider. */
void columns_flush(struct columns *columns);

/* Prints both. On a terminal the text is wrapped at spaces, and goes on below its own start. */
void print_hanging(enum tone tone, const char *head, const char *text);

/* The width for a column of heads. A rare long one juts out, so as not to push all rows aside. */
int column_widened(int width, const char *name);

/* The text in that tone, if stdout takes colour. */
const char *in_tone(enum tone tone, const char *text);
