/* Asking the user for a secret's value. */
#pragma once

#include "core/base/text.h"

/*
 * Reads all of a pipe. From a terminal it reads one line, or one paste of several, with no echo.
 * A final newline is dropped. Fails with -EFBIG past LIMIT_SECRET_BYTES.
 */
int read_secret_value(const char *name, struct text *value);
