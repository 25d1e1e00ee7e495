/* The clients' files and the records of one home folder, and which files get new entries. */
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/linked_file.h"
#include "core/system/child.h"

/* The home folder of a process that has none of the variables that move it. */
static const char *usual_home_of(struct process_env process)
{
    process.environment = (struct environment){{json_copy(process.environment.values.object)}};
    for (const char *const *name = NAMES("MCPCONF_HOME", "HERMES_HOME", "XDG_CONFIG_HOME"); *name;
         name++)
        environment_set(&process.environment, *name, "");
    return profile_home_folder(&process, &(struct files){0});
}

static void add_file(found_list *files, struct found_file file)
{
    FOR_EACH(earlier, files)
        if (strcmp(earlier->path, file.path) == 0)
            return;
    *VECTOR_ADD(files) = file;
}

static void locate_recorded(struct link_home *home, const char *record_file)
{
    const struct arena_mark mark = arena_mark();
    const struct link_record *record = link_record_load(record_file);
    if (record->fault.cause)
        home->fault = (struct fault){
            format("the record %s cannot be read: %s", record_file, record->fault.cause),
            record->fault.cure};
    if (record->fault.cause || link_record_is_empty(record) || !client_named(record->client))
        return;
    struct found_file file = {.client = client_named(record->client),
                              .is_backup = record->is_backup};
    file.path = arena_rewind_keeping(mark, record->file, strlen(record->file));
    file.real_path = real_folder(file.path);
    table_put(&home->recorded, text_of(file.path), file.path);
    add_file(&home->located, file);
}

struct link_home link_home_open(const struct request *request, const char *program)
{
    const struct process_env *process = &request->process;
    const char *config_home = profile_home_folder(process, &(struct files){0});
    const char *usual = usual_home_of(*process);
    const char *named = path_with_tilde(config_home, environment_home(&process->environment));
    struct link_home home = {request, process, program, real_folder(config_home)};
    home.named_home = strings_equal(config_home, usual) ? NULL : named;
    home.is_usual = strings_equal(real_folder(usual), home.config_home);
    home.located = found_locate_for(NULL, process, &(struct files){0});
    home.records = link_record_paths(process);
    FOR_EACH(path, &home.records)
        locate_recorded(&home, *path);
    return home;
}

bool link_home_has_touched(const struct link_home *home, const struct found_file *file)
{
    const struct arena_mark mark = arena_mark();
    const bool has_touched =
        table_get(&home->recorded, text_of(file->path)) ||
        (!file->is_backup && text_contains(saved_open_large(file->path, NULL).bytes, "--for"));
    arena_rewind(mark);
    return has_touched;
}

static const char *default_file(const struct link_home *home, const struct client *client)
{
    return path_join(found_place_folder(home->process, client->user_places),
                     client_new_file(client));
}

bool client_is_installed(const struct link_home *home, const struct client *client)
{
    FOR_EACH(file, &home->located)
        if (file->client == client && !file->is_backup)
            return true;
    const char *folder = path_parent(default_file(home, client));
    const char *user_home = environment_home(&home->process->environment);
    return (client_program(client) && program_find(client_program(client))) ||
           (!path_is_within(user_home, folder) && files_is_folder(&(struct files){0}, folder));
}

/* A file that mcpconf reads as a source must keep its servers, until `import` has taken them. */
static bool can_be_linked(const struct link_home *home, const struct found_file *file)
{
    if (file->is_backup || (file->place && file->place->is_sandboxed))
        return false;
    const struct arena_mark mark = arena_mark();
    const string_list folders = profile_folders(home->config_home);
    bool is_source = string_list_has(&folders, real_folder(path_parent(file->path)));
    FOR_EACH(folder, &folders)
        is_source |= strings_equal(real_folder(profile_source_in(*folder, &(struct files){0})),
                                   file->real_path);
    arena_rewind(mark);
    return !is_source || link_home_has_touched(home, file);
}

/*
 * The files that get new entries: each of the client's usual name, else its first, else a new one.
 */
static found_list target_files(const struct link_home *home, const struct client *client)
{
    const struct text usual_name = path_basename(client_new_file(client));
    found_list usual = {0}, others = {0};
    FOR_EACH(file, &home->located) {
        if (file->client != client || !can_be_linked(home, file))
            continue;
        struct found_file beside = *file;
        if (client->user_entry.is_in_each_folder)
            beside.path = path_join(path_parent(file->path), text_string(usual_name));
        if (text_equals(path_basename(beside.path), usual_name))
            add_file(&usual, beside);
        else if (others.count == 0 && !(file->place && file->place->is_beyond_shims))
            add_file(&others, *file);
    }
    const struct found_file fresh = {default_file(home, client), "", client};
    if (usual.count == 0 && others.count == 0 && can_be_linked(home, &fresh))
        add_file(&others, fresh);
    return usual.count > 0 ? usual : others;
}

linked_file_list linked_files_of(const struct link_home *home, const struct client *client,
                                 enum file_choice choice)
{
    found_list found = target_files(home, client);
    const size_t targets = found.count;
    FOR_EACH(file, &home->located)
        if (file->client == client && can_be_linked(home, file))
            add_file(&found, *file);
    linked_file_list files = {0};
    for (size_t i = 0; i < found.count; i++) {
        const bool is_chosen = choice == FILES_TO_LINK && i < targets;
        if (!is_chosen && !link_home_has_touched(home, &found.items[i]))
            continue;
        struct linked_file *file = linked_file_open(home, &found.items[i]);
        const bool was_deleted = file->has_lost_entries && !file->saved.original.data;
        file->gets_new_entries = i < targets;
        file->record->is_linked |= is_chosen;
        if (is_chosen || (file->record->is_linked && !was_deleted))
            *VECTOR_ADD(&files) = file;
    }
    if (files.count > 0)
        files.items[0]->gets_new_entries = true;
    return files;
}

/* What `rename` and `rm` tell the records. */

struct fault records_note_rename(const struct link_home *home, const char *name,
                                 const char *new_name)
{
    struct fault fault = {0};
    for (size_t i = 0; i < home->records.count && !fault.cause; i++) {
        struct link_record *record = link_record_load(home->records.items[i]);
        FOR_EACH(entry, &record->entries)
            if (strings_equal((*entry)->server, name))
                link_record_rename(record, *entry, new_name);
        fault = record->fault.cause ? record->fault : link_record_save(record, AFTER_THE_FILE);
    }
    return fault;
}

/* Whether this `rm` has removed the entry's own server, and not another profile's of that name. */
static bool is_removed_with(const struct link_home *home, const struct recorded_entry *entry,
                            const char *profile, const char *folder)
{
    const char *own =
        entry->original && entry->original->profile ? entry->original->profile : profile;
    if (folder || entry->folder ? strings_equal(entry->folder, folder)
                                : strings_equal(own, profile))
        return true;
    const struct arena_mark mark = arena_mark();
    const struct profile_servers *servers = profile_servers_load(home->request, own, NULL);
    const bool is_gone =
        !servers->fault.cause && !definition_named(servers, entry->server, entry->folder);
    arena_rewind(mark);
    return is_gone;
}

struct fault records_note_removal(const struct link_home *home, const string_list *names,
                                  const char *profile, const char *folder)
{
    struct fault fault = {0};
    for (size_t i = 0; i < home->records.count && !fault.cause; i++) {
        const struct link_record *record = link_record_load(home->records.items[i]);
        FOR_EACH(entry, &record->entries)
            if (string_list_has(names, (*entry)->server) &&
                is_removed_with(home, *entry, profile, folder)) {
                (*entry)->was_removed = true;
                (*entry)->original = NULL;
                (*entry)->users_keys = NULL;
            }
        fault = record->fault.cause ? record->fault : link_record_save(record, AFTER_THE_FILE);
    }
    return fault;
}

bool records_await_removal(const struct link_home *home, const char *name, const char *profile,
                           const char *folder)
{
    FOR_EACH(path, &home->records) {
        const struct link_record *record = link_record_load(*path);
        FOR_EACH(entry, &record->entries)
            if (strings_equal((*entry)->server, name) &&
                ((*entry)->original || ((*entry)->last.is_in_file && record->is_linked)) &&
                is_removed_with(home, *entry, profile, folder))
                return true;
    }
    return false;
}
