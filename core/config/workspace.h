/* Chooses the workspace: the folder that ${workspaceFolder} stands for. */
#pragma once

#include "core/config/request.h"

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

/* A path that may be relative to the workspace, made absolute. ".." leads where the kernel's does.
 */
const char *workspace_path_to(const struct workspace *workspace, struct files *files,
                              const char *path);

const char *workspace_step_name(enum workspace_step step);
