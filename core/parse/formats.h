/*
 * The parser of each format, for document.c to choose from. Each takes decoded text, into which the
 * nodes then point, and fails with -EBADMSG after filling in the error.
 */
#pragma once

#include "core/parse/decode.h"
#include "core/parse/node.h"

/* JSON, with comments and trailing commas. The outline may be NULL. */
int jsonc_parse(struct text text, const struct outline *outline, const struct node **root,
                struct fault *error);

/* TOML 1.1, which takes every file of 1.0 too. Dates, inf and nan become strings, as typed. */
int toml_parse(struct text text, const struct node **root, struct fault *error);

/* YAML 1.1, with anchors and merge keys. */
int yaml_parse(struct text text, const struct node **root, struct fault *error);

/* False if YAML takes the unquoted text for a null, a boolean or a number. */
bool yaml_reads_as_string(struct text unquoted);
