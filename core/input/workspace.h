/* The workspace chain. */
#pragma once

#include "core/input/request.h"

enum workspace_step {
    WORKSPACE_FROM_CWD,
    WORKSPACE_FROM_OVERRIDE,
    WORKSPACE_FROM_TERMINAL_CWD,
    WORKSPACE_FROM_PROCESS,
};

struct workspace {
    const char *path;
    enum workspace_step step;
};

struct workspace workspace_choose(const struct request *request);
const char *workspace_step_name(enum workspace_step step);
