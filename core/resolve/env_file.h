/* A server's envFile, which most clients do not read themselves. */
#pragma once

#include "core/resolve/binding.h"

/* Given its files and findings, a zeroed one serves one render. */
struct env_files {
    struct files *files;
    struct findings *findings;
    struct table loaded; /* path -> struct variables */
};

/* Takes the envFile's value as written and as resolved. NULL, with a finding, if it is unusable. */
const struct variables *env_file_load(struct env_files *env_files, const struct scope *scope,
                                      const struct node *written, struct text path);

enum env_file_content { ENV_FILE_VALUES, ENV_FILE_MASKS };

/* Puts the variables under the config's env, and removes its envFile. Both take NULL variables. */
void env_file_merge(const struct variables *variables, enum env_file_content content,
                    json_t *config);
size_t env_file_bytes(const struct variables *variables);
