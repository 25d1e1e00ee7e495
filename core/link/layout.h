/*
 * The way back to the very bytes that a pass of edits replaced. It is only about layout: what the
 * file must mean afterwards is settled apart, so any part that no longer fits is passed by.
 */
#pragma once

#include "core/edit/saved.h"
#include "core/link/template.h"

typedef VECTOR(const char *const *) path_list;

/*
 * The patches that undo the file's last pass. Each counts from the nearest of these members before
 * it, so that it outlives changes elsewhere. NULL if they would hold a token.
 */
json_t *undo_patches(struct saved_file *file, const path_list *members,
                     const struct secret_finder *finder);

/* Applies those whose text is still there, with this profile's secrets. Takes NULL for none. */
void undo_apply(struct saved_file *file, const json_t *patches, const struct inputs *inputs);
