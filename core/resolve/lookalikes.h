/* Hints about plain text that looks like an attempt at something else, such as a reference. */
#pragma once

#include "core/resolve/hints.h"

void lookalikes_check(struct hints *hints, const struct site *site);
