#include "cli/versions.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

int mount_protocol(const struct mount *mount)
{
    unsigned char version;
    if (getxattr(path_join(mount->folder, ".keep"), PROTOCOL_ATTRIBUTE, &version, 1) == 1)
        return version;
    /* Version 0.1 has no such folder, and 0.2 no such attribute. */
    return errno == ENOENT ? 1 : errno == ENODATA ? 2 : 0;
}

bool mount_is_outdated(const struct mount *mount)
{
    const int version = mount_protocol(mount);
    return version > 0 && version < PROTOCOL_VERSION;
}

/* Those of the paths with that role that the mount would not have read without a flag. */
static struct text named_paths(const json_t *explanation, const char *role,
                               const char *const *default_names)
{
    const json_t *profile = json_object_get(explanation, "profile");
    string_list paths = {0};
    size_t index;
    const json_t *file;
    bool has_named_one = false;
    json_array_foreach(json_object_get(explanation, "files"), index, file) {
        const char *path = json_member_string(file, "path");
        if (!path || !text_is(json_text(json_object_get(file, "role")), role))
            continue;
        const struct text folder = text_of(path_parent(path));
        const bool is_default =
            is_one_of(text_string(path_basename(path)), default_names) &&
            (text_equals(folder, json_text(json_object_get(profile, "folder"))) ||
             text_equals(folder, json_text(json_object_get(profile, "home"))));
        has_named_one |= !is_default;
        if (!is_default || strcmp(role, "source") == 0)
            string_list_add(&paths, path);
    }
    return text_of(has_named_one ? join(&paths, "\n") : "");
}

/* No file shows this flag, but the daemon's command line does. Any mount's counts, to be safe. */
static bool some_mount_has_no_env(void)
{
    const string_list lines = io_glob("/proc", "[0-9]*/cmdline");
    FOR_EACH(path, &lines) {
        struct text words = text_of("");
        io_read_file(*path, MEBIBYTE, &words);
        const char *program = text_string(text_take_until(&words, '\0'));
        struct process_family family;
        if (text_is(path_basename(program), "mcpconf") &&
            text_is(text_take_until(&words, '\0'), "mount") && text_contains(words, "no-env") &&
            process_family((pid_t)strtol(*path + strlen("/proc/"), NULL, 10), &family) == 0 &&
            family.user == geteuid())
            return true;
    }
    return false;
}

/* Version 0.1 kept no record of its flags. Returns false if they cannot be told. */
static bool read_flags_off_mount(const struct mount *mount, struct mount_record *record)
{
    /* A session with no settings, and no project, shows the mount's own. */
    const char *probe = format("%s/sessions/upgrade-%d", mount->folder, getpid());
    struct text printed = text_of("");
    if (io_make_folders(probe) == 0 &&
        private_overwrite(path_join(probe, "cwd"), text_of("/dev/null\n")) == 0)
        io_read_file(path_join(probe, "explain.json"), LIMIT_OUTPUT_BYTES, &printed);
    rmdir(probe);
    const json_t *explanation = json_loadb(printed.data, printed.size, JSON_ALLOW_NUL, NULL);
    const json_t *profile = json_object_get(explanation, "profile");
    struct settings *settings = &record->settings;
    if (text_is(json_text(json_object_get(profile, "chosen_by")), "setting"))
        settings_set(settings, SETTING_PROFILE, json_text(json_object_get(profile, "name")));
    settings_set(settings, SETTING_SOURCES,
                 named_paths(explanation, "source", NAMES("config.yaml", "mcp.json")));
    settings_set(settings, SETTING_ENV_FILES, named_paths(explanation, "env-file", NAMES(".env")));
    settings->no_env = some_mount_has_no_env();
    for (const char *const *option = NAMES("allow_other", "default_permissions"); *option; option++)
        if (strstr(mount->options, *option))
            string_list_add(&record->fuse_options, *option);
    return explanation != NULL;
}

bool mount_prepare_takeover(const struct state *state, const struct mount *mount,
                            const char *user_home)
{
    struct mount_record record = mount_record_load(state, mount->folder);
    if (mount_protocol(mount) == 1) {
        record = (struct mount_record){.user_home = user_home};
        if (!read_flags_off_mount(mount, &record))
            return false;
    }
    /* A daemon that ends removes the record that names it. */
    record.daemon = (struct process_id){0};
    return !record.user_home || mount_record_save(state, mount->folder, &record) == 0;
}
