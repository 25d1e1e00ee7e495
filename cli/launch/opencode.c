/*
 * OpenCode merges a repository's config over $OPENCODE_CONFIG key by key, so a repository's
 * command would get our secrets. Where one has servers, OpenCode is told to skip the repository's
 * config, and is handed its other settings by another way.
 */
#include "cli/launch/launcher.h"
#include "core/base/json.h"
#include "core/base/path.h"

struct repository {
    json_t *settings;     /* all but its servers */
    const char *offender; /* a file that has, or may hide, servers */
    json_t *instructions; /* its AGENTS.md files, which are skipped with the config */
};

/* Placeholders are replaced in the raw text: one in a key or across quotes reshapes the file. */
static bool may_hide_servers(const char *key, json_t *value)
{
    if (strcmp(key, "mcp") == 0 || strchr(key, '{'))
        return true;
    for (const char *at = json_line(value); (at = strchr(at, '{')); at++) {
        const bool is_placeholder = strncmp(at, "{env:", strlen("{env:")) == 0 ||
                                    strncmp(at, "{file:", strlen("{file:")) == 0;
        if (is_placeholder && at[strcspn(at, "}\"")] != '}')
            return true;
    }
    return false;
}

static void read_config(struct launching *launching, const char *path,
                        struct repository *repository)
{
    json_t *config = read_client_json(launching, path);
    if (json_is_null(config))
        repository->offender = path;
    const char *key;
    json_t *value;
    json_object_foreach(config, key, value)
        if (may_hide_servers(key, value))
            repository->offender = path;
        else
            json_object_update_recursive(repository->settings, json_pack("{sO}", key, value));
}

static void read_folder(struct launching *launching, const char *folder,
                        struct repository *repository)
{
    static const char *const names[] = {"opencode.json", "opencode.jsonc",
                                        ".opencode/opencode.json", ".opencode/opencode.jsonc"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        read_config(launching, path_join(folder, names[i]), repository);
    const char *agents = path_join(folder, "AGENTS.md");
    if (files_locate(&launching->files, agents, &(struct file){0}) == 0 && !strchr(agents, '{'))
        json_array_append(repository->instructions, json_from_label(agents));
}

/* From the git root, or outside git from /, down to the folder: nearer files win. */
static struct repository read_repository(struct launching *launching, const char *start)
{
    struct repository repository = {json_object(), NULL, json_array()};
    const string_list folders = folders_upward(start);
    size_t count = 1;
    while (count < folders.count &&
           files_locate(&launching->files, path_join(folders.items[count - 1], ".git/HEAD"),
                        &(struct file){0}) < 0)
        count++;
    while (count-- > 0)
        read_folder(launching, folders.items[count], &repository);
    return repository;
}

static void skip_repository_config(struct launching *launching, struct repository *repository)
{
    complain("OpenCode gets the settings of %s without its servers, and skips the project's "
             ".opencode folder",
             repository->offender);
    json_array_extend(json_member_or_new(repository->settings, "instructions", json_array),
                      repository->instructions);
    const char *own =
        environment_setting(&launching->surroundings->environment, "OPENCODE_CONFIG_CONTENT");
    json_object_update_recursive(repository->settings, own ? json_loads(own, 0, NULL) : NULL);
    set_variable("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    set_variable("OPENCODE_CONFIG_CONTENT", json_line(repository->settings));
}

static bool is_users_own(const struct launching *launching, const char *variable)
{
    const char *path = environment_setting(&launching->surroundings->environment, variable);
    return path && !path_is_within(path, launching->mount_folder);
}

/* It has two variables for one more config, and the user may need one of them. */
static void point_at_config(struct launching *launching, const char *config)
{
    const bool has_own_file = is_users_own(launching, "OPENCODE_CONFIG");
    if (has_own_file && !is_users_own(launching, "OPENCODE_CONFIG_DIR")) {
        set_variable("OPENCODE_CONFIG_DIR", path_parent(launch_file(launching, "opencode.json")));
        return;
    }
    if (has_own_file)
        complain(
            "OpenCode runs without your OPENCODE_CONFIG; move that file into OPENCODE_CONFIG_DIR");
    set_variable("OPENCODE_CONFIG", config);
}

void launch_opencode(struct launching *launching, const char *config)
{
    const char *directory = launching->surroundings->directory;
    point_at_config(launching, config);

    /* It starts in a folder that any argument may name. */
    struct repository repository = read_repository(launching, directory);
    const char *named = flag_value(launching, "--dir", NULL);
    for (size_t i = 1; !repository.offender && i <= launching->words.count; i++) {
        const char *word = i < launching->words.count ? launching->words.items[i] : named;
        struct file folder;
        if (word && files_locate(&launching->files, path_from(directory, word), &folder) == 0 &&
            S_ISDIR(folder.mode))
            repository = read_repository(launching, folder.path);
    }
    if (repository.offender)
        skip_repository_config(launching, &repository);
}
