/*
 * What a render has to tell the user. A finding names files, fields and variables, and never
 * quotes a value or a line: either could be a secret.
 */
#pragma once

#include "core/base/text.h"

enum level {
    LEVEL_ERROR,   /* the configs cannot be read */
    LEVEL_WARNING, /* they can, but probably not as meant */
    LEVEL_NOTE,    /* one client cannot express something */
    LEVEL_COUNT,
};

struct position {
    const char *file;
    unsigned line;   /* from 1; 0 if unknown */
    unsigned column; /* likewise */
};

struct finding {
    enum level level;
    const char *code; /* stable, for programs */
    struct position at;
    const char *server;
    const char *client;
    const char *message;
    const char *cure;
    bool fails_strict;
    bool is_minor; /* It is a note that asks nothing of the user. */
};

struct findings {
    VECTOR(struct finding) listed[LEVEL_COUNT];
    size_t unlisted;
    bool fails_strict;
};

void findings_add(struct findings *findings, struct finding finding);
void findings_error(struct findings *findings, const char *code, struct position at,
                    const char *message, const char *cure);
void findings_warn(struct findings *findings, const char *code, struct position at,
                   const char *message, const char *cure);

/* One that can be added to without changing the original. */
struct findings findings_copy(const struct findings *findings);
void findings_add_all(struct findings *findings, const struct findings *more);

/* True once more of this level would only be counted, so composing their messages is wasted work.
 */
bool findings_are_full(const struct findings *findings, enum level level);
bool findings_have_error(const struct findings *findings);

/* "file:line:column", as far as known. */
const char *position_label(struct position at);
