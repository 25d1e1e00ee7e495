/*
 * The changes of text that turn a file into its draft. They follow the style of their surroundings
 * and keep comments, but check nothing: edit.c does. A member can be removed from a document in any
 * format. What is added is written as YAML.
 */
#pragma once

#include "core/edit/draft.h"
#include "core/edit/saved.h"

/* The draft must have been made from the file's `root`. The list is ready for saved_splice_all().
 */
splice_list splices_for(const struct saved_file *file, const struct draft *root);
