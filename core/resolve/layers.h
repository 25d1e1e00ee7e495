/* The second stage: lays the sources' entries over each other, and gives them one shape. */
#pragma once

#include "core/clients/dialect.h"

/* In the order in which their names first appear. */
entry_list entries_collect(const source_list *sources, const struct workspace *workspace,
                           struct files *files, struct findings *findings);

/* The entry or change whose "enabled" or "disabled" decides, or NULL if none has either. */
const struct entry *entry_deciding_switch(const struct entry *entry);

/* One source's entries by themselves, where any may be a change to a server that is not known. */
entry_list entries_of_source(const struct source *source, const char *workspace,
                             struct files *files);
