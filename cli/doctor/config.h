/* What `doctor` asks of the user's servers and secrets. */
#pragma once

#include "cli/doctor/checkup.h"

void examine_config(struct checkup *checkup);
