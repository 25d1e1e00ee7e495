/* One server on its way into one client's file, and what the clients' formats share. */
#pragma once

#include "core/clients/client.h"
#include "core/clients/portable.h"
#include "core/clients/route.h"

struct translation {
    const struct client *client;
    const struct print_options *printing;
    const struct server *typed;
    struct printed_server server;
    struct text name; /* that it gets in this client */
    json_t *file;     /* the top level, for a client that keeps something about a server there */
    enum route route; /* Outside a launch file, it is always ROUTE_DIRECT. */
};

/* Tells the user of something that the client cannot express. */
void translation_note(const struct translation *translation, const char *message, const char *cure);

/* The same for a loss that the user need not act on, so that a client's start does not show it. */
void translation_minor_note(const struct translation *translation, const char *message,
                            const char *cure);

/* Sets the key unless the value is NULL. */
void entry_set(json_t *entry, const char *key, json_t *value);

/* Both give NULL for 0. */
json_t *milliseconds(double seconds);
json_t *seconds(double duration);

/* The command followed by the arguments. */
json_t *server_argv(const struct printed_server *server);

/* The entry that most clients take: command, args and env, or url and headers. */
json_t *plain_entry(const struct printed_server *server);

/* For a client that expands ${...} and has no escape. */
bool has_braced_name(const char *field, struct text value);

/* For one that expands $NAME too. */
bool has_dollar_name(const char *field, struct text value);

/* A copy with each string in it escaped. Takes NULL for either. */
json_t *escaped(json_t *value, byte_escaper *escape);

/* Notes each field with a string that the client would alter, where there is no escape. */
void note_altered_fields(const struct translation *translation,
                         bool (*is_altered)(const char *field, struct text value));

/* A name that is never set, for escapes of the form ${NAME:-text}. */
#define NEVER_SET "MCPCONF_UNSET"
