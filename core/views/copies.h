/* Some clients replace a link to a generated file with a plain copy, secrets and all. */
#pragma once

#include "core/resolve/resolve.h"

/* Adds a "copied-secret" warning for each such file of the project's or the user's. */
void copies_find(struct result *result);
