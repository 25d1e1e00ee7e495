/* What commands print: single messages, JSON, and rows of text in columns. */
#pragma once

#include <stdio.h>

#include "core/base/fault.h"
#include "core/views/explanation.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* One line on stderr, with any control character escaped. Returns STATUS_FAILED. */
#define complain(...) complain_line(format(__VA_ARGS__))
enum exit_status complain_line(const char *message);

/* This complains too, but returns STATUS_USAGE. */
#define complain_of_usage(...) (complain(__VA_ARGS__), STATUS_USAGE)

/*
 * These complain and then end the command, which releases its locks, so that a failure need not be
 * handed up through every caller. To outlive such an end, call the step through arena_run().
 */
#define die(...) arena_abandon((int)complain(__VA_ARGS__))
#define die_of_usage(...) arena_abandon((int)complain_of_usage(__VA_ARGS__))

/* Dies with this message, unless it is NULL. */
void die_on(const char *failure);

/* Dies with the fault's cause and cure, if it has a cause. */
void die_on_fault(struct fault fault);

/* The same for a fault of this file. */
void die_of_file(const char *path, struct fault fault);

/* Ends the command after a step that has failed, and has said why. */
static inline void die_unless(bool has_succeeded)
{
    if (!has_succeeded)
        arena_abandon(STATUS_FAILED);
}

/* Complains of a failure after which the command should still finish its work. */
void complain_and_go_on(const char *message);

/* The status to exit with: a failure in place of success, if there was such a complaint. */
enum exit_status final_status(enum exit_status status);

/* Says that a file could not be changed. Returns STATUS_FAILED. */
enum exit_status complain_of_file(const char *path, struct fault fault);

/* These print one line, with any control character escaped. tell() is for what is no complaint. */
#define say(...) print_line(stdout, format(__VA_ARGS__))
#define tell(...) print_line(stderr, format(__VA_ARGS__))
void print_line(FILE *stream, const char *message);

void print_text(FILE *stream, struct text text);

/* Prints it indented on stdout, with anything that could steer a terminal escaped. */
void print_json(const json_t *value);

/* Colour is for a terminal, unless NO_COLOR says otherwise. */
enum colouring colouring_for(FILE *stream);

/* Complains and returns false if no session can have this id. */
bool check_session_id(const char *id);

/* Rows of text in aligned columns. On a terminal they fit its width. */

enum tone { TONE_PLAIN, TONE_HEADING, TONE_DIM, TONE_GOOD, TONE_BAD };

struct columns_row {
    enum tone tone;
    string_list cells;
    const char *note; /* If given, it is printed whole below the row. */
};

enum { MOST_COLUMNS = 8 };

/* A zeroed one is empty. */
struct columns {
    VECTOR(struct columns_row) rows;
    size_t widths[MOST_COLUMNS]; /* of the rows that were printed */
};

/* The cells end with NULL. Any text may be in them: what could steer a terminal is escaped. */
void columns_add(struct columns *columns, enum tone tone, const char *const *cells);

/* Prints the rows and removes them. Later rows line up with these, unless they are wider. */
void columns_print(struct columns *columns);

/*
 * Prints the head and then the text. On a terminal the text is wrapped at spaces, and its further
 * lines are indented by the head's width.
 */
void print_hanging(enum tone tone, const char *head, const char *text);

/*
 * Gives a column's width once it has this name too. A rare long name does not count and juts out,
 * so as not to push all rows aside.
 */
int column_widened(int width, const char *name);

/* The columns of stdout, or 0 if it is no terminal. */
size_t terminal_width(void);

/* A cell for a value that may be NULL or empty. */
const char *or_dash(const char *value);

/* The text in that tone, if stdout takes colour. */
const char *in_tone(enum tone tone, const char *text);
