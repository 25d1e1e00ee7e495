/* The secrets of a folder's own servers, when that folder gets another profile. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"

/* Offers to copy those that only the former profile has. With no terminal it prints the command. */
enum exit_status folder_secrets_offer(const struct invocation *invocation, const char *former,
                                      const char *profile, const char *folder);
