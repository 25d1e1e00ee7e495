/* mcporter reads $MCPORTER_CONFIG in place of the user's own file, so ours includes that. */
#include <string.h>

#include "cli/launch/launcher.h"
#include "core/base/path.h"

static bool edits_config(const string_list *words)
{
    static const char *const edits[] = {"add", "remove", "import", NULL};
    for (size_t i = 1; i + 1 < words->count; i++)
        if (strcmp(words->items[i], "config") == 0)
            return is_one_of(words->items[i + 1], edits);
    return false;
}

void launch_mcporter(struct launching *launching, const char *config)
{
    (void)config; /* with mcp.json, servers would start inside the mount */
    if (edits_config(&launching->words))
        return;
    const struct surroundings *here = launching->surroundings;
    const char *home = environment_home(&here->environment);
    const char *const candidates[] = {
        flag_value(launching, "--config", NULL),
        environment_setting(&here->environment, "MCPORTER_CONFIG"),
        path_join(home, ".mcporter/mcporter.json"),
        path_join(home, ".mcporter/mcporter.jsonc"),
    };
    for (size_t i = 0; i < COUNT_OF(candidates) && !launching->launch.base; i++) {
        const char *path = candidates[i] ? path_from(here->directory, candidates[i]) : NULL;
        const bool is_named_by_flag = i == 0;
        if (path &&
            (is_named_by_flag || files_locate(&launching->files, path, &(struct file){0}) == 0))
            launching->launch.base = path;
    }
    remove_flag(launching, "--config", NULL);
    set_variable("MCPORTER_CONFIG", launch_file(launching, "mcporter.json"));
}
