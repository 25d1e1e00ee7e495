/*
 * The user's ~/.ssh/config, as far as it gives hosts other names. People with two accounts at one
 * forge clone by such an alias, as in git@github-work:acme/api, so that each gets its own key.
 */
#pragma once

#include "core/state/files.h"

/*
 * The `HostName` that ssh would connect to, or NULL if none is set for this host. A `Match` block
 * never counts, since it may run a command.
 */
const char *ssh_host_name(struct text host, const char *user_home, struct files *files);
