/* The edits by which a dialect rewrites its entries into the keys of mcp.json. */
#pragma once

#include "core/parse/node.h"

/* A copy that may be changed, with the same members. Takes NULL. */
struct node *map_copy(const struct node *map);

void map_put(struct node *map, struct text key, const struct node *value);
void map_put_text(struct node *map, const char *key, const char *text);

/* Removes the member, and gives its value or NULL. */
const struct node *map_take(struct node *map, const char *key);

/* Does nothing if the new key is there already. */
void map_rename(struct node *map, const char *key, const char *new_key);

/* If the member is a map, puts its members in its place. */
void map_hoist(struct node *map, const char *key);

/* Adds to the map under `key`, making that if need be, unless it has the name already. */
void map_add_under(struct node *map, const char *key, struct text name, const struct node *value);

/* For a client that takes a url with no type to be SSE. */
void map_take_bare_url_for_sse(struct node *map);

/* For a client to which an empty list of allowed tools means all. */
void map_drop_if_empty(struct node *map, const char *key);

/* The string PREFIX${env:NAME}, on the line of the name. */
struct node *reference_to(const char *prefix, const struct node *name);

/* The variables that "env_vars" and "env_http_headers" name, which count only if they are set. */
void map_add_optional_variables(struct node *map);
