/* From a launcher's plan to this process's state, just before it becomes the command. */
#pragma once

#include "cli/messages.h"
#include "cli/run/holder.h"
#include "core/adapter/launch.h"

/* Before the keeper starts: puts the plan's files in memory, for it to hold. */
enum exit_status carry_out_files(const struct launch_plan *plan, struct holder_plan *holding);

/* After: the links to those files, the client's link, and the variables. */
enum exit_status carry_out_rest(const struct launch_plan *plan, const struct holder_plan *holding,
                                pid_t holder);
