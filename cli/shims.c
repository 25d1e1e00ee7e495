#include "cli/shims.h"

#include <errno.h>

#include "cli/programs.h"
#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/system/io.h"

const char *shims_folder(const struct invocation *invocation)
{
    const struct process_env *here = &invocation->process;
    const char *data = environment_folder(&here->environment, "XDG_DATA_HOME", ".local/share");
    return path_join(path_from(here->directory, data), "mcpconf/shims");
}

bool is_our_shim(const struct invocation *invocation, const char *path)
{
    const char *target = "";
    io_read_link(path, &target);
    return strcmp(target, invocation->program) == 0 || text_is(path_basename(target), "mcpconf");
}

static int make_shim(const struct invocation *invocation, const char *path)
{
    const char *target = "";
    const int error = io_read_link(path, &target);
    if (strcmp(target, invocation->program) == 0)
        return 0;
    return error == -ENOENT || is_our_shim(invocation, path)
               ? io_replace_link(path, invocation->program)
               : -EEXIST;
}

int shims_make(const struct invocation *invocation, const char *folder, string_list *made)
{
    for (const struct client *const *client = clients; *client; client++) {
        const char *name = (*client)->launcher.program;
        if (!(*client)->launcher.plan || !find_real_client(name))
            continue;
        const int error = make_shim(invocation, path_join(folder, name));
        if (error == 0)
            string_list_add(made, name);
        else if (error != -EEXIST)
            return error;
    }
    return 0;
}
