/* From an entry's fields to the parts of a typed server, by its dialect's keys. */
#pragma once

#include "core/clients/dialect.h"

/* Gives a server its first fields, or lays a later source's change over them. */
void classify_fields(struct server *server, const struct dialect *dialect, struct value fields);
