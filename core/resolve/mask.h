/* Strings fit to show. Each piece is masked by its origin; no value is searched for. */
#pragma once

#include "core/resolve/binding.h"

/* Resolved, with <redacted:NAME> for each secret. */
struct text mask_resolved(const struct scope *scope, struct text text, const struct place *place);

/* Unresolved, with its references as they are written. */
struct text mask_written(enum dialect dialect, struct text text, const struct place *place);

struct text mask_of_name(struct text name);
