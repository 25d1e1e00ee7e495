/* A client's command line. The first word is its program. Lists of flags end with NULL, or are
 * NULL. */
#pragma once

#include "core/base/text.h"

/* Puts a word directly after the program. */
void words_prepend(string_list *words, const char *word);

/* The values of --name=VALUE, --name VALUE, -xVALUE and -x VALUE, in order. */
string_list words_values(const string_list *words, const char *const *flags);

/* The last of them, or NULL. */
const char *words_value(const string_list *words, const char *const *flags);

/* With their values. */
void words_remove(string_list *words, const char *const *flags);

bool words_have_flag(const string_list *words, const char *const *flags);

/* Those that are neither a flag, nor the value of one of these flags. */
string_list words_plain(const string_list *words, const char *const *value_flags);

/* Whether the first plain word is one of these. */
bool words_start_with(const string_list *words, const char *const *value_flags,
                      const char *const *commands);
