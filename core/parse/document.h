/* Reading a JSON, TOML or YAML file into nodes. */
#pragma once

#include "core/parse/decode.h"
#include "core/parse/node.h"

/*
 * Decodes the bytes, and parses them in the format that the path's extension names, else as JSON.
 * An empty document is a null node. A failure fills in the error, which never quotes the file.
 */
int document_parse(const char *path, struct text saved, const struct node **root,
                   struct fault *error);

/* The same with less memory. It takes NULL for the outline. */
int document_parse_outline(const char *path, struct text saved, const struct outline *outline,
                           const struct node **root, struct fault *error);

enum document_format { DOCUMENT_JSON, DOCUMENT_TOML, DOCUMENT_YAML };

enum document_format document_format_of(const char *path);
