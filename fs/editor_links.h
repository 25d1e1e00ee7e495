/* VS Code watches the folder of a link, and so wakes only when the link itself is made anew. */
#pragma once

#include "fs/filesystem.h"

/* Does nothing unless `mcpconf link` has made a link to that file. */
void editor_link_renew(struct filesystem *filesystem, const struct version *replaced,
                       struct guard *guard);

/* Renews all links at the start, since an editor that found no mount does not try again. */
void editor_links_renew_all(struct filesystem *filesystem, struct guard *guard);
