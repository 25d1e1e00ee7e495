/* Writing to the managers that are stores too: the keyring and pass. */
#pragma once

#include "core/secrets/call.h"

/* Each returns why it failed, or NULL. The item needs a manager, an address and at.file. */

/* Stores the value, and reads it back. */
const char *secret_store_write(const struct caller *caller, const struct secret *item,
                               struct text value);

const char *secret_store_remove(const struct caller *caller, const struct secret *item);

/* What the store holds now, past any cache. */
const char *secret_store_read(const struct caller *caller, const struct secret *item,
                              struct text *value);
