/*
 * Claude Code keeps its history in the same JSON file as its servers, which can grow to hundreds of
 * megabytes. Such a file is condensed before it is parsed: each bulky value that has nothing to do
 * with servers gives way to a small placeholder. Reading and editing then cost as little as in a
 * small file, and the values are put back, byte for byte, when the file is written.
 */
#pragma once

#include "core/base/text.h"

/* What must stay in a file. The lists end with NULL. */
struct outline {
    const char *const *places; /* paths such as "mcp/servers", of which the first key counts */
    const char *projects_key;  /* a top-level map with a map for each project, or NULL */
    const char *const *project_keys; /* what must stay in each of those */
};

struct condensed {
    struct text text; /* with the same line numbers as the file */
    text_list left_out, placeholders;
};

/* Checks nothing. Whatever is malformed stays in the text, for the parser to report. */
struct condensed condense(struct text json, const struct outline *outline);

/* The parts of the whole file, given the edited text. False if an edit has lost a placeholder. */
bool condensed_expand(const struct condensed *condensed, struct text edited, text_list *parts);
