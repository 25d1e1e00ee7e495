/*
 * What an entry's `only` and `clients` say of one client. They are read as written, with no
 * reference resolved, so they are known for a server that is off or lacks a secret too.
 */
#pragma once

#include "core/clients/client.h"

struct audience {
    const struct entry *only;     /* the entry or change whose `only` leaves the client out */
    const struct entry *disabler; /* the one whose clients.X.enabled switches it off there */
    struct text name;             /* clients.X.name; it is empty if none is given */
};

struct audience audience_of(const struct entry *entry, const struct client *client);

/* Whether neither key keeps the server from the client. NULL, for no client, gets every server. */
bool client_gets(const struct client *client, const struct entry *entry);

/* The names in this one layer's `only`, which may be a lone name. Empty if it has none. */
string_list only_names(const struct entry *layer);
