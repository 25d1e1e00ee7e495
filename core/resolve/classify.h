/* Turns an entry's fields into a server's parts, by the table of keys of its dialect. */
#pragma once

#include "core/clients/dialect.h"

/* Gives a server its first fields, or lays a later source's change over them. */
void classify_fields(struct server *server, const struct dialect *dialect, struct value fields);
