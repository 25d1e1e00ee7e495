/* Masking what another program says. Its text has no origins, so known values are searched for. */
#pragma once

#include "core/base/table.h"

/* A zeroed one knows no secret. */
struct redactor {
    struct table values;
};

void redactor_add(struct redactor *redactor, struct text value);

/* The end of the text on one short line, with known values and likely secrets masked. */
const char *redacted_tail(const struct redactor *redactor, struct text said);
