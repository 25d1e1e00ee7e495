/* Mending an entry's command where a README gives it as one would type it in a shell. */
#pragma once

#include "core/parse/node.h"

/*
 * Splits a whole command line into `command` and `args`, moves any leading NAME=VALUE to `env`, and
 * drops the `cmd /c` of Windows. Takes a well-formed entry. Returns why that cannot be done, or
 * NULL.
 */
const char *command_line_mend(const struct node **entry);
