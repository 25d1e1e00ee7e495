/* Claude Code takes a flag. It would also start the servers of each .mcp.json above it, unresolved.
 */
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/launch/launchers.h"

static json_t *repository_server_names(struct launch *launch)
{
    json_t *names = json_array();
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    FOR_EACH(folder, &folders) {
        json_t *file = launch_read(launch, path_join(*folder, ".mcp.json"));
        json_t *servers = json_object_get(file, "mcpServers");
        servers = servers ? servers : file;
        for (void *at = json_object_iter(servers); at; at = json_object_iter_next(servers, at))
            json_array_append(names, json_from_text(table_key(at)));
    }
    return names;
}

/* Only the last --settings counts, so the user's own, JSON or a file, is merged with ours. */
static void switch_off(struct launch *launch, json_t *names)
{
    string_list *argv = &launch->plan.argv;
    const char *own = argv_value(argv, NAMES("--settings"));
    const bool is_file = own && !text_starts_with(text_trim(text_of(own)), "{");
    json_t *settings = is_file ? launch_read(launch, path_from(launch->directory, own))
                       : own   ? json_loads(own, JSON_ALLOW_NUL, NULL)
                               : json_object();
    if (!json_is_object(settings))
        return; /* Claude Code will say what is wrong with it. */
    json_array_extend(json_member_or_new(settings, "disabledMcpjsonServers", json_array), names);
    argv_remove(argv, NAMES("--settings"));
    /* A file may hold secrets, which must not come onto a command line. */
    argv_prepend(
        argv, format("--settings=%s", is_file ? launch_add_json(launch, "settings.json", settings)
                                              : json_line(settings)));
}

void plan_claude(struct launch *launch)
{
    json_t *names = repository_server_names(launch);
    if (json_array_size(names) > 0)
        switch_off(launch, names);
    /* With a space instead of "=", it would take a sub-command for a second file. */
    argv_prepend(&launch->plan.argv, format("--mcp-config=%s", launch_config(launch)));
}
