/* Changing a name where it stands in a YAML file, so that its comments and its place stay. */
#pragma once

#include "core/edit/saved.h"

/* The maps or lists in which a name may stand. In the path, "*" is any key. */
struct name_place {
    const char *const *path;
    bool is_key; /* Otherwise the name is an item of the list, or stands alone in its place. */
};

/* `places` ends with a zeroed one. As with any edit, a failure sets the file's fault. */
void edit_rename(struct saved_file *file, const struct name_place *places, const char *name,
                 const char *new_name);
