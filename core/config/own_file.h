/* mcpconf.yaml: the one file that is in our own format. mcpconf.yaml(5) describes it. */
#pragma once

#include "core/base/findings.h"
#include "core/state/files.h"
#include "core/parse/node.h"

#define OWN_FILE_NAME "mcpconf.yaml"

struct own_file {
    const char *path;
    const struct node *root; /* NULL if the file is absent or unusable */
};

/* An unusable one is an error among the findings. */
struct own_file own_file_load(const char *folder, struct files *files, struct findings *findings);

/* Warns of each key of the map that is not among these. */
void own_file_check_keys(const char *path, const struct node *map, const char *const *known,
                         struct findings *findings);

/* The member if it is of that kind; else NULL, with a finding unless it is absent or empty. */
const struct node *own_file_member(const char *path, const struct node *map, const char *key,
                                   enum node_kind kind, struct findings *findings);

/* A warning that fails `explain --strict`: a slip here can serve the wrong credentials. */
void own_file_warn(struct findings *findings, const char *code, struct position at,
                   const char *message, const char *cure);
