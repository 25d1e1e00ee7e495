/* Comparing a word with others that are not spelt exactly alike. */
#pragma once

#include "core/base/text.h"

/*
 * Whether at most one letter was added, dropped, changed or swapped with the next, ignoring case.
 * Words of up to three letters may differ only in case.
 */
bool is_one_typo_away(struct text typed, struct text name);

/* Like `; did you mean "x"?`, or empty if no name is near. */
const char *did_you_mean(const char *typed, const string_list *names);

/* Whether the word fits a shell's pattern in the list, ignoring case. The list may be NULL. */
bool patterns_match(const char *const *patterns, struct text word);
