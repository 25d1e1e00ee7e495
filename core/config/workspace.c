#include "core/config/workspace.h"

#include "core/base/path.h"

static const char *in_home(const char *path, const struct environment *environment)
{
    return path[0] == '~' ? path_expand_home(path, environment_home(environment)) : path;
}

struct workspace workspace_choose(const struct request *request)
{
    const struct environment *environment = &request->process.environment;
    const char *cwd = request->settings.value[SETTING_CWD];
    if (cwd)
        return (struct workspace){cwd, WORKSPACE_FROM_CWD};

    const char *override = request->settings.value[SETTING_OVERRIDE];
    if (override)
        return (struct workspace){in_home(override, environment), WORKSPACE_FROM_OVERRIDE};

    const char *terminal = environment_setting(environment, "TERMINAL_CWD");
    if (terminal)
        terminal = in_home(text_string(text_trim(text_of(terminal))), environment);
    if (terminal && path_is_absolute(terminal))
        return (struct workspace){terminal, WORKSPACE_FROM_TERMINAL_CWD};

    return (struct workspace){request->process.directory, WORKSPACE_FROM_PROCESS};
}

const char *workspace_path_to(const struct workspace *workspace, struct files *files,
                              const char *path)
{
    struct file real = {workspace->path};
    if (!path_is_absolute(path) && strstr(path, ".."))
        files_locate(files, workspace->path, &real);
    return path_from(real.path, path);
}

const char *workspace_step_name(enum workspace_step step)
{
    static const char *const names[] = {"cwd", "override", "TERMINAL_CWD", "process"};
    return names[step];
}
