/* One table describes the clients. A new one is a new file and a new row in client.c. */
#pragma once

#include "core/clients/portable.h"

struct client;

/* One server on its way into one client's file. */
struct translation {
    const struct client *client;
    struct result *result;
    struct portable server;
    json_t *file; /* the top level, for a client that keeps something about a server there */
};

/* What a client can express. The table's code reports whatever else a server has. */
enum ability {
    CAN_CWD = 1 << 0,
    CAN_SSE = 1 << 1,
    CAN_ONLY_TOOLS = 1 << 2,
    CAN_WITHOUT_TOOLS = 1 << 3,
    CAN_TIMEOUT = 1 << 4,
    CAN_CONNECT_TIMEOUT = 1 << 5,
};

struct client {
    const char *name;
    const char *servers_key;
    unsigned abilities;
    /* The server's entry, or NULL, after a note, if the client cannot have it. */
    json_t *(*translate)(const struct translation *translation);
    /* NULL for plain JSON. */
    int (*print)(json_t *file, struct text *printed);
};

extern const struct client claude_client, codex_client, gemini_client, opencode_client,
    vscode_client, mcporter_client;

/* Ends with NULL. */
extern const struct client *const clients[];

/* The client's file as a tree. What it cannot express becomes notes among the findings. */
json_t *client_translate(const struct client *client, struct result *result);
int client_print(const struct client *client, json_t *file, struct text *printed);

/* For the modules behind the table. */

void translation_note(const struct translation *translation, const char *message, const char *cure);

/* Sets the key unless the value is NULL. */
void entry_set(json_t *entry, const char *key, json_t *value);

/* NULL for 0. */
json_t *milliseconds(double seconds);

/* A string, or a list or map of strings, with each one escaped. Takes NULL. */
json_t *escaped(json_t *value, byte_escaper *escape);

/* Notes each field with a string that the client would alter, where there is no escape. */
void note_altered_fields(const struct translation *translation,
                         bool (*is_altered)(const char *field, struct text value));

/* A name that is never set, for escapes of the form ${NAME:-text}. */
#define NEVER_SET "MCPCONF_UNSET"
