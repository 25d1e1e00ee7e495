/*
 * The tokens of TOML, for the grammar in toml.c: blanks, strings, numbers, booleans and dates.
 * A function that fails fills in the scanner's error, and returns -EBADMSG.
 */
#pragma once

#include "core/parse/formats.h"

struct toml_scanner {
    struct text whole;
    struct text rest; /* what is still to be read */
    const char *last_value_end;
    unsigned line;
    size_t values; /* how many have been read */
    struct fault *error;
};

bool toml_next_is(const struct toml_scanner *scanner, char character);
bool toml_next_is_string(const struct toml_scanner *scanner);
bool toml_next_is_multiline_string(const struct toml_scanner *scanner);

void toml_advance(struct toml_scanner *scanner, size_t size);
void toml_skip_spaces(struct toml_scanner *scanner);

/* Skips spaces, comments and line ends. */
void toml_skip_blanks(struct toml_scanner *scanner);

/* Reads any of the four kinds of string, and gives it without its quotes and escapes. */
int toml_read_string(struct toml_scanner *scanner, struct text *string);

/* Reads a boolean, number or date into a string node. A date stays a string. */
int toml_read_bare_value(struct toml_scanner *scanner, struct node *node);

/* Counts one more value against the limits. `depth` includes the value, if it is a container. */
int toml_count_value(struct toml_scanner *scanner, size_t depth);

/* Fails at `at`, which points into the text. */
int toml_fail(const struct toml_scanner *scanner, const char *at, const char *cause,
              const char *cure);

/* Fails at the next character, with a better cure if that character shows what was meant. */
int toml_unexpected(const struct toml_scanner *scanner, const char *expected, const char *cure);
