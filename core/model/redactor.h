/* Masking what another program says. Its text has no origins, so known values are searched for. */
#pragma once

#include "core/base/table.h"

/* A zeroed one knows no secret. */
struct echoes {
    struct table values;
};

void echoes_add(struct echoes *echoes, struct text value);

/* The end of the text on one short line, with known values and likely secrets masked. */
const char *echoes_last_words(const struct echoes *echoes, struct text said);
