/* What `doctor` asks of the ways to the clients: their own files, shims and links. */
#pragma once

#include "cli/doctor/checkup.h"

void examine_clients(struct checkup *checkup);
