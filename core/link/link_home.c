#include "core/link/link_home.h"

#include "core/base/path.h"
#include "core/system/child.h"

static const char *default_file(const struct link_home *home, const struct client *client)
{
    return path_join(found_place_folder(&home->request->process, client->user_places),
                     client->user_entry.file);
}

bool client_is_installed(const struct link_home *home, const struct client *client)
{
    FOR_EACH(file, &home->located)
        if (file->client == client && !file->is_backup)
            return true;
    const char *folder = path_parent(default_file(home, client));
    const char *user_home = environment_home(&home->request->process.environment);
    return (client->launcher.program && program_find(client->launcher.program)) ||
           (!path_is_within(user_home, folder) && files_is_folder(&(struct files){0}, folder));
}

/* A file that mcpconf reads as a source must keep its servers, until `import` has taken them. */
static bool is_source(const struct link_home *home, const struct found_file *file)
{
    if (link_home_has_touched(home, file))
        return false;
    FOR_EACH(profile, &home->catalog.profiles) {
        if (strcmp(path_parent(file->path), (*profile)->inputs.profile.folder) == 0)
            return true;
        FOR_EACH(source, &(*profile)->inputs.sources)
            if (source->real_path && strcmp(source->real_path, file->real_path) == 0)
                return true;
    }
    return false;
}

static bool can_be_linked(const struct link_home *home, const struct found_file *file)
{
    return !file->is_backup && !(file->place && file->place->is_sandboxed) &&
           !is_source(home, file);
}

static bool is_main_file(const struct client *client, const char *path)
{
    return text_equals(path_basename(path), path_basename(client->user_entry.file));
}

static void add_file(found_list *files, struct found_file file)
{
    FOR_EACH(earlier, files)
        if (strcmp(earlier->path, file.path) == 0)
            return;
    *VECTOR_ADD(files) = file;
}

/* Those that get the new entries: each of the usual name, else the first, else a new one. */
static found_list target_files(const struct link_home *home, const struct client *client)
{
    found_list usual = {0}, others = {0};
    FOR_EACH(file, &home->located) {
        if (file->client != client || !can_be_linked(home, file))
            continue;
        struct found_file beside = *file;
        if (client->user_entry.is_in_each_folder)
            beside.path = path_join(path_parent(file->path),
                                    text_string(path_basename(client->user_entry.file)));
        if (is_main_file(client, beside.path))
            add_file(&usual, beside);
        else if (others.count == 0 && !(file->place && file->place->is_beyond_shims))
            add_file(&others, *file);
    }
    const struct found_file fresh = {default_file(home, client), "", client};
    if (usual.count == 0 && others.count == 0 && can_be_linked(home, &fresh))
        add_file(&others, fresh);
    return usual.count > 0 ? usual : others;
}

config_list configs_to_update(const struct link_home *home, const struct client *client,
                              enum update_kind kind)
{
    found_list files = target_files(home, client);
    const size_t targets = files.count;
    FOR_EACH(file, &home->located)
        if (file->client == client && can_be_linked(home, file))
            add_file(&files, *file);
    config_list configs = {0};
    for (size_t i = 0; i < files.count; i++) {
        const bool is_wanted = kind == UPDATE_ALL && i < targets;
        if (!is_wanted && !link_home_may_have_linked(home, &files.items[i]))
            continue;
        struct client_config *config = client_config_open(home, &files.items[i]);
        config->gets_new_entries = i < targets;
        config->record->is_linked |= is_wanted;
        const bool was_deleted = !config->file.original.data && config->record->entries.count > 0;
        if (config->record->is_linked && (is_wanted || !was_deleted))
            *VECTOR_ADD(&configs) = config;
    }
    if (configs.count > 0)
        configs.items[0]->gets_new_entries = true;
    return configs;
}
