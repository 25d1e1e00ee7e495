/* Masking what another program says. Its text has no origins, so known values are searched for. */
#pragma once

#include "core/base/table.h"

/* A zeroed one knows no secret. */
struct redactor {
    struct table values;
};

void redactor_add(struct redactor *redactor, struct text value);

/* Adds the values of those variables that have a secret's name. */
void redactor_add_secret_variables(struct redactor *redactor, const struct table *variables);

/* Whether any known value is in the text. */
bool redactor_finds(const struct redactor *redactor, struct text text);

/* The end of the text on one short line, with known values and likely secrets masked. */
const char *redacted_tail(const struct redactor *redactor, struct text said);
