/*
 * An entry of a client's user-level file has two kinds of keys. Its start keys say how to start or
 * reach the server. The others are the client's own: approvals, filters, time-outs and switches.
 */
#pragma once

#include "core/link/linked_file.h"

/* Both give a new object. They take NULL. */
json_t *start_keys_of(const struct client *client, json_t *entry);
json_t *own_keys_of(const struct client *client, json_t *entry);

const char *start_keys_digest(const struct client *client, json_t *entry);

/* A copy with these start keys in place of its own. Keys that stay keep their order. */
json_t *with_start_keys(const struct client *client, json_t *entry, json_t *start);

/* The keys that call `exec --for`, in the client's dialect. A local entry, if given, keeps its
 * type. */
json_t *exec_keys(const struct client_config *config, const struct offer *offer, json_t *entry);

/* A local server's command, arguments and type. */
json_t *command_keys(const struct client *client, json_t *command, json_t *args);

/* The client's own keys, as far as mcpconf.yaml gives them. None holds a secret. */
json_t *settings_of(const struct client *client, const struct definition *definition);

/* Whether this is the client's key for a tool filter. */
bool is_filter_key(const struct client *client, const char *key);

/* What a new entry must have besides its start keys. */
json_t *required_keys(const struct client *client, const char *name);

/* Whether the entry has own keys that mcpconf did not write. */
bool has_users_keys(const struct client *client, json_t *entry, const json_t *settings);

/* Sets the client's own switch. False if it has none. */
bool switch_entry(const struct client *client, json_t *entry, bool is_on);

/* Sets a key such as "headers" or "requestOptions/headers". */
void put_at_key(json_t *entry, const char *key, json_t *value);
