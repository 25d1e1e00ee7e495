/* Claude Code takes a flag. It would also start the servers of every .mcp.json above it,
 * unresolved. */
#include "cli/launch/launcher.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/output/launch_files.h"

static json_t *repository_server_names(struct launching *launching)
{
    json_t *names = json_array();
    const string_list folders = folders_upward(launching->surroundings->directory);
    FOR_EACH(folder, &folders) {
        json_t *file = read_client_json(launching, path_join(*folder, ".mcp.json"));
        json_t *servers = json_object_get(file, "mcpServers");
        servers = servers ? servers : file;
        for (void *at = json_object_iter(servers); at; at = json_object_iter_next(servers, at))
            json_array_append(names, json_from_text(table_key(at)));
    }
    return names;
}

/* Only the last --settings counts, so the user's own, JSON or a file, is merged with ours. */
static void switch_off(struct launching *launching, json_t *names)
{
    const char *own = flag_value(launching, "--settings", NULL);
    const bool is_file = own && !text_starts_with(text_trim(text_of(own)), "{");
    json_t *settings = own && !is_file ? json_loads(own, JSON_ALLOW_NUL, NULL) : json_object();
    if (!settings)
        return; /* Claude Code will say what is wrong with it. */
    claude_settings_switch_off(settings, names);
    const char *merged = json_line(settings);
    if (is_file) {
        /* It may hold secrets, which must not come onto a command line. */
        launching->launch.base = path_from(launching->surroundings->directory, own);
        launching->launch.names = json_line(names);
        merged = launch_file(launching, "claude-settings.json");
    }
    remove_flag(launching, "--settings", NULL);
    prepend_argument(launching, format("--settings=%s", merged));
}

void launch_claude(struct launching *launching, const char *config)
{
    json_t *names = repository_server_names(launching);
    if (json_array_size(names) > 0)
        switch_off(launching, names);
    /* With a space instead of "=", it would take a sub-command for a second file. */
    prepend_argument(launching, format("--mcp-config=%s", config));
}
