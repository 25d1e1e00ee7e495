/* Asking the user. Questions go to stderr. */
#pragma once

#include "core/base/text.h"

/*
 * Reads all of a pipe. From a terminal it reads one line, or one paste of several, with no echo.
 * A final newline is dropped. Fails with -EFBIG past LIMIT_SECRET_BYTES.
 */
int read_secret_value(const char *name, struct text *value);

/* Whether a user would see a question, and could answer it. */
bool can_ask(void);

/* The answer without the spaces around it; empty at the end of the input. */
const char *ask_line(const char *question);

/* Adds [y/N] to the question. */
bool ask_yes(const char *question);

/* For a command that has shown its plan, and has no --yes. It dies unless the user agrees. */
void require_go_ahead(void);
