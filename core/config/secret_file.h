/* Loading a .env, be it part of the secret scope or a server's envFile. */
#pragma once

#include "core/state/files.h"
#include "core/parse/dotenv.h"

/* Findings name the file by `label`. `syntax` is filled in only if parsing fails. */
int secret_file_parse(const struct file *file, const char *label,
                      const struct environment *environment, const struct files *files,
                      struct variables *variables, struct findings *findings, struct fault *syntax);

/* Reads the file first, and names it by its path. */
int secret_file_load(const char *path, const struct environment *environment, struct files *files,
                     struct variables *variables, struct findings *findings, struct fault *syntax);
