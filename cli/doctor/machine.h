/* What `doctor` asks of the machine: FUSE, the mounts, the log, and the modes of our folders. */
#pragma once

#include "cli/doctor/checkup.h"

/* `state_error` is what opening the state folder gave. */
void examine_machine(struct checkup *checkup, int state_error);
