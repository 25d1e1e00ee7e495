/*
 * The keys that not every client has. A login setting gets the client's own name for it.
 * A key with no common meaning goes back only to the client whose file it came from, so nothing
 * that widens permissions crosses to another.
 */
#pragma once

#include "core/clients/translation.h"

/* Adds them to the entry, and notes those that are dropped. */
void own_keys_add(const struct translation *translation, json_t *entry);
