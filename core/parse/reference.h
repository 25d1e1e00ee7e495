/* Splits a string into plain text and references. What a reference is worth is not known here. */
#pragma once

#include "core/base/text.h"

enum dialect {
    DIALECT_PORTABLE, /* ${...} in all its forms, and $${ */
    DIALECT_GEMINI,   /* and $NAME */
    DIALECT_OPENCODE, /* and {env:NAME} */
    DIALECT_DOTENV,   /* only ${NAME} and ${NAME:-text} */
};

enum token_kind {
    TOKEN_TEXT,
    TOKEN_NAME,     /* ${NAME}: a context name, or else a variable */
    TOKEN_VARIABLE, /* ${env:NAME} and the dialects' forms: always a variable */
    TOKEN_INPUT,    /* ${input:NAME} */
};

struct token {
    enum token_kind kind;
    struct text written; /* for text, with $${ already undone */
    struct text name;
    bool has_default;
    struct text default_text;
};

/* Takes one token from a text that is not empty. Fails with -E2BIG if defaults nest too deep. */
int reference_scan(struct text *text, enum dialect dialect, struct token *token);

/* A reference as written, but without its default, which may be a secret. */
const char *reference_label(const struct token *token);

#define REFERENCE_NAME_CHARACTERS ASCII_WORD "-."
