/* Some clients replace a link to a generated file with a plain copy, secrets and all. */
#pragma once

#include "core/resolve/resolve.h"

/* Searches the project's and the user's client files, and adds a "copied-secret" warning for each.
 */
void copies_find(struct result *result);
