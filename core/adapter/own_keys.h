/*
 * The keys that not every client has. A login setting gets the client's own name for it.
 * A key with no common meaning goes back only to the client whose file it came from, so nothing
 * that widens permissions crosses to another.
 */
#pragma once

#include "core/adapter/translation.h"

/* Whether the client's file has a place for this part. It has one for every common key. */
bool client_takes_part(const struct client *client, const struct part *part);

/* Whether it says how to reach or log in to a remote server, which the bridge would take over. */
bool part_is_for_connecting(const struct client *client, const struct part *part);

/* Adds them to the entry, and notes those that are dropped. */
void own_keys_add(const struct translation *translation, json_t *entry);
