/* Reads the two files that a profile's folder has in our own formats: mcpconf.yaml and .env. */
#pragma once

#include "core/parse/dotenv.h"
#include "core/state/files.h"

#define OWN_FILE_NAME "mcpconf.yaml"

struct own_file {
    const char *path;
    const struct node *root; /* NULL if the file is absent or unusable */
};

/* Reads the folder's mcpconf.yaml. A file that is there but unusable gives an error finding. */
struct own_file own_file_load(const char *folder, struct files *files, struct findings *findings);

/* Warns of each key of the map that is not among these. */
void own_file_check_keys(const char *path, const struct node *map, const char *const *known,
                         struct findings *findings);

/* Gives the map's member if it is of that kind. Another kind gives a finding and NULL. */
const struct node *own_file_member(const char *path, const struct node *map, const char *key,
                                   enum node_kind kind, struct findings *findings);

/* Parses a .env, which findings call `label`. `syntax` is filled in only if parsing fails. */
int secret_file_parse(const struct file *file, const char *label,
                      const struct environment *environment, const struct files *files,
                      struct variables *variables, struct findings *findings, struct fault *syntax);

/* Reads a .env and parses it. */
int secret_file_load(const char *path, const struct environment *environment, struct files *files,
                     struct variables *variables, struct findings *findings, struct fault *syntax);
