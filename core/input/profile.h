/* The home folder, and the profile in it. */
#pragma once

#include "core/base/findings.h"
#include "core/input/request.h"

struct profile {
    const char *home;
    const char *name; /* NULL if it cannot be told */
    const char *chosen_by;
    const char *folder; /* NULL after an error */
};

struct profile profile_choose(const struct request *request, struct files *files,
                              struct findings *findings);

/* The folder's config.yaml, else its mcp.json, else NULL. The file may yet be unusable. */
const char *profile_source_in(const char *folder, struct files *files);

/* What to do about a home folder with no source, going by the files that the user does have. */
const char *profile_cure_for_no_source(const struct profile *profile, const char *user_home,
                                       struct files *files);
