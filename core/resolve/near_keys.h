/* Keys of an entry that mean nothing, but are nearly ones that do. */
#pragma once

#include "core/clients/dialect.h"

/* Warns of each in this one layer. Other unknown keys pass, since a client may know them. */
void near_keys_report(const struct entry *entry, struct findings *findings);
