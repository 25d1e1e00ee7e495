/* From a launcher's plan to this process's state, just before it becomes the command. */
#pragma once

#include "cli/messages.h"
#include "cli/run/holder.h"
#include "core/adapter/launch.h"

/* Before the keeper starts: puts the plan's files in memory, for it to hold. */
enum exit_status carry_out_files(const struct plan *plan, struct keeping *keeping);

/* After: the links to those files, the client's link, and the variables. */
enum exit_status carry_out_rest(const struct plan *plan, const struct keeping *keeping,
                                pid_t keeper);
