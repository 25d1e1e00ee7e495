/*
 * Gemini CLI loads every folder in ~/.gemini/extensions, and passes in silence over a link that
 * leads nowhere. Ours leads through an inherited descriptor, so only this run can follow it.
 */
#include "core/adapter/client.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/launch/launchers.h"
#include "core/system/io.h"

enum scope { SYSTEM_DEFAULTS, USER, WORKSPACE, SYSTEM, SCOPE_COUNT };

struct settings_files {
    const char *paths[SCOPE_COUNT];
    json_t *contents[SCOPE_COUNT];
};

const char *gemini_extensions(const struct launch *launch)
{
    return path_join(launch_folder(launch, "GEMINI_CLI_HOME", "."), ".gemini/extensions");
}

static struct settings_files read_settings(struct launch *launch)
{
    struct settings_files files = {{
        [SYSTEM_DEFAULTS] = launch_folder(launch, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
                                          "/etc/gemini-cli/system-defaults.json"),
        [USER] = path_join(path_parent(gemini_extensions(launch)), "settings.json"),
        [WORKSPACE] = path_join(launch->workspace, ".gemini/settings.json"),
        [SYSTEM] = launch_folder(launch, "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
                                 "/etc/gemini-cli/settings.json"),
    }};
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        files.contents[scope] = launch_read(launch, files.paths[scope]);
    return files;
}

static json_t *setting(const struct settings_files *files, enum scope scope, const char *group,
                       const char *key)
{
    return json_object_get(json_object_get(files->contents[scope], group), key);
}

static bool lists(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_is_any_case(text_trim(json_text(json_array_get(names, i))), name))
            return true;
    return false;
}

static bool settings_allow(const struct settings_files *files, const char *name)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const json_t *allowed = setting(files, scope, "mcp", "allowed");
        if (lists(setting(files, scope, "mcp", "excluded"), name) ||
            (json_array_size(allowed) > 0 && !lists(allowed, name)))
            return false;
    }
    return true;
}

/* name -> the file that has it */
static void add_servers_in(json_t *theirs, const json_t *file, const char *path)
{
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(file, "mcpServers"), name, entry)
        json_object_set(theirs, name, json_from_label(path));
}

static json_t *their_servers(struct launch *launch, const struct settings_files *files)
{
    json_t *theirs = json_object();
    string_list names = {0};
    io_list_folder(gemini_extensions(launch), &names);
    FOR_EACH(name, &names) {
        const char *folder = path_join(gemini_extensions(launch), *name);
        const json_t *origin =
            launch_read(launch, path_join(folder, ".gemini-extension-install.json"));
        if (text_is(json_text(json_object_get(origin, "type")), "link"))
            folder = path_from(folder, json_text(json_object_get(origin, "source")).data);
        const char *path = path_join(folder, "gemini-extension.json");
        if (!text_starts_with(text_of(*name), "mcpconf-"))
            add_servers_in(theirs, launch_read(launch, path), path);
    }
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        add_servers_in(theirs, files->contents[scope], files->paths[scope]);
    return theirs;
}

/*
 * An entry in its settings is merged over ours of the same name, and wins. Only a list of all other
 * names stops it. That flag cancels the settings' own lists, so those are applied here.
 */
static void step_aside_from_clashes(struct launch *launch, const struct settings_files *files)
{
    json_t *theirs = their_servers(launch, files);
    json_t *all = json_copy(theirs);
    json_object_update(all, launch_servers(launch));
    string_list *argv = &launch->plan.argv;
    const bool can_stop = !argv_has_flag(argv, NAMES("--allowed-mcp-server-names")) &&
                          !argv_has_subcommand(argv, NULL, NAMES("mcp"));
    string_list allowed = {0};
    bool has_clash = false;
    const char *name;
    json_t *entry;
    json_object_foreach(all, name, entry) {
        const char *path = json_member_string(theirs, name);
        const char *started = name;
        if (path && json_object_get(launch_servers(launch), name)) {
            const bool is_same = launch_comes_from(launch, name, path);
            has_clash = true;
            started = launch_rename(launch, name, all);
            if (!is_same || !can_stop)
                launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s %s", name, started,
                              path, can_stop ? "is switched off" : "starts too, unresolved");
        }
        if (settings_allow(files, name))
            string_list_add(&allowed, started);
    }
    if (has_clash && can_stop)
        argv_prepend(argv, format("--allowed-mcp-server-names=%s",
                                  allowed.count > 0 ? join(&allowed, ",") : launch->tag));
}

static bool is_sandboxed(const struct launch *launch, const struct settings_files *files)
{
    const char *chosen = environment_setting(launch->environment, "GEMINI_SANDBOX");
    if (chosen)
        return !is_one_of(chosen, NAMES("0", "false"));
    bool is_on = argv_has_flag(&launch->plan.argv, NAMES("--sandbox", "-s"));
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const json_t *sandbox = setting(files, scope, "tools", "sandbox");
        is_on |= json_is_true(sandbox) || json_is_string(sandbox) ||
                 json_is_true(json_object_get(sandbox, "enabled"));
    }
    return is_on;
}

static void see_that_extension_loads(struct launch *launch, const struct settings_files *files)
{
    const char *chosen = argv_value(&launch->plan.argv, NAMES("--extensions", "-e"));
    const char *obstacle = is_sandboxed(launch, files) ? "its sandbox cannot reach them" : NULL;
    if (chosen && strcmp(chosen, "none") == 0)
        obstacle = "-e none switches off the extension that has them";
    else if (chosen)
        argv_prepend(&launch->plan.argv, "--extensions=mcpconf");
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (json_array_size(setting(files, scope, "security", "allowedExtensions")) > 0)
            obstacle = "security.allowedExtensions refuses the extension that has them";
    if (obstacle)
        launch_remark(launch, "Gemini CLI runs without this session's servers: %s", obstacle);
}

void plan_gemini(struct launch *launch)
{
    const struct settings_files files = read_settings(launch);
    step_aside_from_clashes(launch, &files);
    see_that_extension_loads(launch, &files);
    launch_add_json(launch, format("%s/gemini-extension.json", launch->tag),
                    json_pack("{ss ss sO}", "name", "mcpconf", "version", MCPCONF_VERSION,
                              "mcpServers", launch_servers(launch)));
    launch->plan.hands_over_folder = true;
    launch->plan.link = path_join(gemini_extensions(launch), launch->tag);
    launch->plan.link_target = format("/proc/self/fd/%d/%s", RUN_FOLDER_FD, launch->tag);
}
