/* Telling by its name whether a variable, a key or a flag holds a secret. */
#pragma once

#include "core/base/text.h"

/* Each grade accepts only names that the one before it accepts too. */
enum suspicion {
    SUSPECT_WIDELY,   /* For masking, where a miss costs more than a false alarm: TOKEN_FILE. */
    SUSPECT_NARROWLY, /* For acting on: TOKEN_2, but not TOKEN_FILE or MAX_TOKENS. */
    SUSPECT_SURELY,   /* For calling a blank value a mistake: API_TOKEN, but not TOKEN_2. */
};

bool name_is_secret(struct text name, enum suspicion suspicion);

/* The narrow grade for a variable of the environment, corrected for the well-known ones. */
bool variable_is_secret(struct text name);
