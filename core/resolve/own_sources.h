/* The sources that mcpconf.yaml files make. */
#pragma once

#include "core/config/profile.h"
#include "core/config/entry.h"

typedef VECTOR(struct own_file) own_file_list;

/* The files of the profile and of those that it extends, its own first. A file may be absent. */
own_file_list own_sources_chain(const struct profile *profile, const struct own_file *own,
                                struct files *files, struct findings *findings);

/* Adds the servers of a file that is there. */
void own_sources_add_file(source_list *sources, const struct profile *profile,
                          const struct own_file *file, struct findings *findings);

/* Adds the servers of the folder rules that hold. */
void own_sources_add_rules(source_list *sources, const struct profile *profile,
                           struct findings *findings);

/* Adds what those rules enable and disable. It goes last, so that it covers a project's servers. */
void own_sources_add_switches(source_list *sources, const struct profile *profile);
