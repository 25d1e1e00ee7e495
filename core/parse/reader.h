/*
 * What the parsers of JSON, TOML and YAML share. The first error ends a parse at once, by a jump
 * back to document_parse(), so no function of a parser returns a failure, and anything outside the
 * arena must be an arena_resource(). Nodes point into the text.
 */
#pragma once

#include <setjmp.h>

#include "core/parse/decode.h"
#include "core/parse/node.h"

struct reader {
    struct text whole;
    struct text rest; /* what is still to be read */
    unsigned line;
    struct fault *error;
    size_t values;         /* how many values have been read */
    const char *value_end; /* where the last value ends */
    jmp_buf failed;
};

/* JSON, with comments and trailing commas. */
const struct node *jsonc_read(struct reader *reader);

/* TOML 1.1, which takes every file of 1.0 too. Dates, inf and nan become strings, as typed. */
const struct node *toml_read(struct reader *reader);

/* YAML 1.1, with anchors and merge keys. */
const struct node *yaml_read(struct reader *reader);

/* Reads any of TOML's four kinds of string, and gives it without its quotes and escapes. */
struct text toml_read_string(struct reader *reader);

/* Reads a string, boolean, number or date. */
struct node *toml_read_scalar(struct reader *reader);

/* TOML and YAML allow underscores between the digits of a number. */
const char *without_underscores(struct text number);

/* Whether the next character is one of these. */
bool reader_sees(const struct reader *reader, const char *characters);

void reader_advance(struct reader *reader, size_t size);

/* Counts values against the limits. `depth` includes the value itself, if that is a container. */
void reader_count(struct reader *reader, size_t depth, size_t values);

/* Fails at `at`, which points into the text. */
_Noreturn void reader_fail(struct reader *reader, const char *at, const char *cause,
                           const char *cure);

/* Fails at bytes that are not UTF-8. */
_Noreturn void reader_fail_encoding(struct reader *reader, const char *at);

/* Fails at the next character, with a better cure if that character shows what was meant. */
_Noreturn void reader_expected(struct reader *reader, const char *expected, const char *cure);
