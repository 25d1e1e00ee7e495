/*
 * Gemini CLI loads every folder in ~/.gemini/extensions, and passes in silence over a link that
 * leads nowhere. Ours leads through `self`, so it exists only for the processes of this run.
 */
#include <stdlib.h>

#include "cli/launch/launcher.h"
#include "core/base/json.h"
#include "core/base/path.h"

/* Whether Gemini CLI, reading the server's entry by itself, would give it the same values. */
static bool needs_only_environment(const json_t *server)
{
    static const char *const origins[] = {"environment", "default", "unset", NULL};
    size_t index;
    const json_t *reference;
    json_array_foreach(json_object_get(server, "references"), index, reference)
        if (!is_one_of(json_member_string(reference, "origin"), origins) ||
            strstr(json_member_string(reference, "written"), "env:"))
            return false;
    return !json_member_string(server, "env_file");
}

/* Settings that cannot be understood may hold any name. */
static bool may_be_taken(const json_t *settings, const char *name)
{
    return json_is_null(settings) || json_object_get(json_object_get(settings, "mcpServers"), name);
}

static const char *unused_name(const json_t *settings, const char *name)
{
    const char *plain = format("%s-mcpconf", name);
    return may_be_taken(settings, plain) ? format("%s-%08x", name, arc4random()) : plain;
}

/* A repository's entry is merged over ours of the same name, and would get its env and headers. */
static void rename_clashing_servers(struct launching *launching, const char *home)
{
    const char *directory = launching->surroundings->directory;
    const char *path = path_join(directory, ".gemini/settings.json");
    const json_t *settings =
        strcmp(directory, home) != 0 ? read_client_json(launching, path) : NULL;
    json_t *new_names = json_object();
    const json_list servers = served_servers(launching);
    FOR_EACH(server, &servers) {
        const char *name = json_member_string(*server, "name");
        const bool is_that_entry = text_is(json_text(json_object_get(*server, "file")), path);
        if (!may_be_taken(settings, name) || (is_that_entry && needs_only_environment(*server)))
            continue;
        const char *new_name = unused_name(settings, name);
        if (is_that_entry)
            complain("\"%s\" runs resolved as \"%s\", and Gemini CLI also starts it unresolved; "
                     "move it from %s to .mcp.json",
                     name, new_name, path);
        else
            complain("\"%s\" runs as \"%s\", so that %s cannot take it over", name, new_name, path);
        json_object_set(new_names, name, json_string(new_name));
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
