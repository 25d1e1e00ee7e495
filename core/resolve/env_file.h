/* A server's envFile, which most clients do not read themselves. */
#pragma once

#include "core/resolve/expand.h"

/*
 * The variables in the envFile of the scope's entry. NULL if it has none, or, with a finding, if
 * that is unusable. `loaded` starts zeroed, and keeps one render from reading a file twice.
 */
const struct variables *env_file_load(struct expander *expander, const struct scope *scope,
                                      struct table *loaded);

/* The fields with the variables under their env, and without their envFile. */
struct value env_file_merged(const struct variables *variables, const struct value *fields);

/* About what the variables add to a generated file. */
size_t env_file_bytes(const struct variables *variables);
