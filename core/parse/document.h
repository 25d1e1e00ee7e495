/* Reading a JSON, TOML or YAML file, as an editor saved it, into nodes. */
#pragma once

#include "core/parse/decode.h"
#include "core/parse/node.h"

/*
 * Decodes the bytes, and parses them in the format that the path's extension names, else as JSON.
 * An empty document is a null node. A failure fills in the error, which never quotes the file.
 */
int document_parse(const char *path, struct text saved, const struct node **root,
                   struct fault *error);

enum document_format { DOCUMENT_JSON, DOCUMENT_TOML, DOCUMENT_YAML };

enum document_format document_format_of(const char *path);

/* False if YAML takes the unquoted text for a null, a boolean or a number. */
bool yaml_reads_as_string(struct text unquoted);

/* Keys and values as TOML 1.0 writes them. Text must be UTF-8. */

/* One part of a dotted key or of a header, in quotes only if it needs them. */
const char *toml_key(struct text key);

/*
 * On one line, with maps as inline tables. TOML has no null, so a null inside a map or a list is
 * left out; the value itself must not be one.
 */
const char *toml_value(const json_t *value);
