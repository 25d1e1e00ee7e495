/* What stands where a secret should, but is none: a blank, or a password manager's address. */
#pragma once

#include "core/resolve/hints.h"

/* Takes a reference's value with its binding, or the site's own text with NULL. */
void placeholders_check(struct hints *hints, const struct site *site, struct text value,
                        const struct lookup *lookup);
