/*
 * The changes of text that turn a file into its draft. They follow the format and the style of
 * their surroundings and keep comments, but check nothing: edit.c does.
 */
#pragma once

#include "core/edit/draft.h"
#include "core/edit/saved.h"

/* The draft must have been made from the file's `root`. The list is for saved_splice_all(). */
splice_list splices_for(const struct saved_file *file, const struct draft *root);
