/*
 * A git remote's address in the form HOST/PATH, which is the same by https and by ssh. The rules
 * under `remotes` are patterns of that form.
 */
#pragma once

#include "core/state/files.h"

/* Takes a pattern, or any URL that git takes. Gives NULL for a path. */
const char *remote_address(struct text written);

/* Whether the pattern starts with a plain word, which may be an owner's name and not a host's. */
bool remote_may_lack_host(const char *pattern);

/*
 * The addresses that a rule may know a repository's `origin` by: as it is written, after any
 * `insteadOf`, and with the host that an ssh alias stands for.
 */
string_list origin_addresses(const char *git_folder, const struct environment *environment,
                             struct files *files);
