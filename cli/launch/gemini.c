/*
 * Gemini CLI loads every folder in ~/.gemini/extensions, and passes in silence over a link that
 * leads nowhere. Ours leads through `self`, so it exists only for the processes of this run.
 */
#include <stdlib.h>

#include "cli/launch/launcher.h"
#include "core/base/json.h"
#include "core/base/path.h"

/* A repository's entry is merged over ours of the same name, and would get its env and headers. */
static void rename_clashing_servers(struct launching *launching, const char *home)
{
    const char *directory = launching->surroundings->directory;
    const char *path = path_join(directory, ".gemini/settings.json");
    const json_t *settings =
        strcmp(directory, home) != 0 ? read_client_json(launching, path) : NULL;
    const json_t *theirs = json_object_get(settings, "mcpServers");

    json_t *new_names = json_object();
    const string_list names = served_names(launching);
    FOR_EACH(name, &names) {
        if (!json_is_null(settings) && !json_object_get(theirs, *name))
            continue;
        const char *new_name = format("%s-mcpconf", *name);
        if (json_is_null(settings) || json_object_get(theirs, new_name))
            new_name = format("%s-%08x", *name, arc4random());
        complain("\"%s\" runs as \"%s\", so that %s cannot take it over", *name, new_name, path);
        json_object_set(new_names, *name, json_string(new_name));
    }
    launching->launch.names = json_line(new_names);
}

void launch_gemini(struct launching *launching, const char *config)
{
    (void)config; /* an extension needs a name and a version around it */
    const struct surroundings *here = launching->surroundings;
    const char *home = environment_setting(&here->environment, "GEMINI_CLI_HOME");
    home = path_from(here->directory, home ? home : environment_home(&here->environment));
    rename_clashing_servers(launching, home);

    launch_file(launching, "gemini-extension.json");
    launching->link = format("%s/.gemini/extensions/%s", home, launching->tag);
    launching->link_target =
        format("%s/self/%s", launching->mount_folder, launching->launch.folder);
}
