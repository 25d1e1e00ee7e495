/* The explanation for a person, printed from its JSON so that the two cannot disagree. */
#pragma once

#include <jansson.h>

#include "core/base/text.h"

enum colouring { WITHOUT_COLOUR, WITH_COLOUR };

struct text explain_text(const json_t *explanation, enum colouring colouring);

/* Only the errors and warnings, and the notes about `client` if one is named. */
struct text explain_problems(const json_t *explanation, const char *client,
                             enum colouring colouring);
