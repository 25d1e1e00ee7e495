/* Splits a string into plain text and references. core/resolve looks up their values. */
#pragma once

#include "core/base/text.h"

/* What counts as a reference, besides ${...} in its portable forms and $${. */
enum syntax {
    SYNTAX_BARE = 1 << 0,      /* $NAME */
    SYNTAX_BRACES = 1 << 1,    /* {env:NAME} and {file:PATH} */
    SYNTAX_FILE = 1 << 2,      /* ${file:PATH} */
    SYNTAX_SECRETS = 1 << 3,   /* ${{ secrets.NAME }} and ${{ inputs.NAME }} */
    SYNTAX_LOCAL_ENV = 1 << 4, /* ${localEnv:NAME} and ${localEnv:NAME:text} */
    SYNTAX_TILDE = 1 << 5,     /* ~ at the start of the command or an argument */
    SYNTAX_COMMANDS = 1 << 6,  /* $(COMMAND), which its client runs and we never do */
    SYNTAX_DOTENV = 1 << 7,    /* only ${NAME} and ${NAME:-text}, and no other form */
};

enum token_kind {
    TOKEN_TEXT,
    TOKEN_NAME,     /* ${NAME}: a context name, or else a variable */
    TOKEN_VARIABLE, /* ${env:NAME} and the dialects' forms: always a variable */
    TOKEN_INPUT,    /* ${input:NAME} */
    TOKEN_FILE,     /* its name is a path */
    TOKEN_FOLDER,   /* ${workspaceFolder:NAME} */
    TOKEN_EDITOR,   /* ${command:...} and the like */
};

struct token {
    enum token_kind kind;
    struct text written; /* for text, with $${ already undone */
    struct text name;
    bool has_default;
    struct text default_text;
};

/* Takes one token from a text that is not empty. Fails with -E2BIG if defaults nest too deep. */
int reference_scan(struct text *text, unsigned syntax, struct token *token);

/* A reference as written, but without its default, which may be a secret. */
const char *reference_label(const struct token *token);

/* Makes a variable's name of an id: some-id becomes SOME_ID. */
struct text reference_as_variable(struct text id);

#define REFERENCE_NAME_CHARACTERS ASCII_WORD "-."
