/* Loading a .env, be it part of the secret scope or a server's envFile. */
#pragma once

#include "core/config/request.h"
#include "core/parse/dotenv.h"

/* Findings name the file by `label`. `syntax` is filled in only if parsing is what failed. */
int secret_file_load(const char *path, const char *label, const struct request *request,
                     struct files *files, struct variables *variables, struct findings *findings,
                     struct fault *syntax);
