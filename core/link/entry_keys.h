/*
 * An entry of a client's user-level file has two kinds of keys. Its start keys say how to start or
 * reach the server. The others are the client's own: approvals, filters, time-outs and switches.
 */
#pragma once

#include "core/clients/client.h"
#include "core/edit/document_edit.h"
#include "core/link/definition.h"

bool is_start_key(const struct client *client, const char *key);

static inline const char *env_key(const struct client *client)
{
    return key_name(&client->dialect, ROLE_ENV);
}

/* Whether this is the client's key for a tool filter. */
bool is_filter_key(const struct client *client, const char *key);

/* Both give a new object. They take NULL. */
json_t *start_keys_of(const struct client *client, json_t *entry);
json_t *own_keys_of(const struct client *client, json_t *entry);

/* A copy with these start keys in place of its own. */
json_t *with_start_keys(const struct client *client, json_t *entry, json_t *start);

/* What a new entry must have besides its start keys. */
json_t *required_keys(const struct client *client, const char *name);

/* Sets the client's own switch. False if it has none. */
bool switch_entry(const struct client *client, json_t *entry, bool is_on);

/* Appends to the list under the key, unless it has the name. */
void list_name_once(json_t *entry, const char *key, const char *name);

/* The maps and lists in which the file has servers. */
key_path_list entry_containers(const struct client *client, const struct node *root);

/* The path of a new user-level entry in that file. */
const char *const *entry_path_for(const struct client *client, const struct node *root,
                                  const char *name);

/* Writing a server of mcpconf.yaml so that a client needs no help with it: entry_writer.c. */

struct entry_writer {
    const struct client *client;
    const struct definition *definition;
    string_list tokens; /* the secrets that the entry held as text; any other stays a reference */

    /* Writing sets these. A name may be listed twice. */
    string_list revealed;    /* those of `tokens` whose values it has written */
    string_list referred;    /* the stored secrets that it refers to */
    bool has_dead_reference; /* The client will not expand one of the references. */
};

/* Its start keys, in the client's dialect. NULL if the client can take no such server. */
json_t *write_start_keys(struct entry_writer *writer);

/* The client's own keys, as far as mcpconf.yaml gives them. None holds a secret. */
json_t *write_settings(const struct client *client, const struct server *server);

/* Whether the client's own keys can say what the server's tool filter says. */
bool can_write_filter(const struct client *client, const struct server *server);
