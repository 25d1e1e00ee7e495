/*
 * The changes of text that an edit is made of. They follow the style of their surroundings and keep
 * comments, but check nothing: edit.c does. The nodes must have been parsed from the file's
 * `plain`.
 */
#pragma once

#include "core/edit/saved.h"
#include "core/parse/node.h"

/* Takes a member out of a document in any format, with its comma or dash. */
void splice_remove(struct saved_file *file, const struct node *container,
                   const struct member *member);

/* Adds a last member to a map, or with no key to a list. Only a root may be empty. */
void splice_append_yaml(struct saved_file *file, const struct node *container, const char *key,
                        json_t *value);

void splice_replace_yaml(struct saved_file *file, const struct node *container,
                         const struct member *member, json_t *value);
