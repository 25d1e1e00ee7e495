/* A client's command line. The first word is its program. Lists of flags end with NULL, or are
 * NULL. */
#pragma once

#include "core/base/text.h"

/* Puts a word directly after the program. */
void argv_prepend(string_list *argv, const char *argument);

/* The values of --name=VALUE, --name VALUE, -xVALUE and -x VALUE, in order. */
string_list argv_values(const string_list *argv, const char *const *flags);

/* The last of them, or NULL. */
const char *argv_value(const string_list *argv, const char *const *flags);

/* With their values. */
void argv_remove(string_list *argv, const char *const *flags);

bool argv_has_flag(const string_list *argv, const char *const *flags);

/* Those that are neither a flag, nor the value of one of these flags. */
string_list argv_positional(const string_list *argv, const char *const *value_flags);

/* Whether the first plain word is one of these. */
bool argv_has_subcommand(const string_list *argv, const char *const *value_flags,
                         const char *const *commands);
