/* The comments that belong to the members of a YAML map. */
#pragma once

#include "core/edit/saved.h"

/*
 * For members of the map at the path that are about to be removed: cuts the comment directly above
 * each, the one at its end, and those that are indented under it. An entry in a comment stays.
 */
void edit_remove_comments(struct saved_file *file, const char *const *path,
                          const string_list *keys);
