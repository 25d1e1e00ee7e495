#include "core/link/link_record.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/config/home_paths.h"
#include "core/link/entry_keys.h"
#include "core/link/template.h"
#include "core/system/io.h"

enum { VERSION = 2, HOME_DIGITS = 8, FILE_DIGITS = 16 };

static const char *records_folder(const struct environment *environment)
{
    return environment_data_folder(environment, "links");
}

static string_list files_of(const struct process_env *process, const char *config_home)
{
    return io_glob(records_folder(&process->environment),
                   format("%s-*.json{,.next}", short_digest(config_home, HOME_DIGITS)));
}

/* The path that this home folder's records are named after. */
static const char *recorded_home(const struct process_env *process)
{
    struct files files = {0};
    const string_list paths =
        home_real_paths(profile_home_folder(process, &files), &process->environment, &files);
    FOR_EACH(path, &paths)
        if (paths.count == 1 || files_of(process, *path).count > 0)
            return *path;
    return paths.items[0];
}

string_list link_record_paths(const struct process_env *process)
{
    const string_list paths = files_of(process, recorded_home(process));
    FOR_EACH(path, &paths)
        if (text_ends_with(text_of(*path), ".next"))
            *path = text_string((struct text){*path, strlen(*path) - strlen(".next")});
    return string_list_unique(&paths);
}

/*
 * An entry that mcpconf has taken out, and that has nothing of the user's, is forgotten. One that
 * is on but not in the file was removed in the client, and must be remembered to stay out.
 */
static bool is_worth_keeping(const struct recorded_entry *entry)
{
    return entry->original || entry->users_keys || entry->last.is_in_file || entry->last.is_on;
}

bool link_record_is_empty(const struct link_record *record)
{
    FOR_EACH(entry, &record->entries)
        if (is_worth_keeping(*entry))
            return false;
    return !record->is_linked;
}

static json_t *entry_to_json(const struct recorded_entry *entry, const struct entry_state *state)
{
    const struct original *had = entry->original;
    json_t *original = !had ? NULL
                            : json_pack("{so ss* ss* sO* sb}", "path", key_path_to_json(had->path),
                                        "profile", had->profile, "definition", had->definition,
                                        "keys", had->keys, "cleaned", had->was_cleaned);
    json_t *written =
        json_pack("{ss* ss* sb sO* sO*}", "server", state->server, "name", state->name, "on",
                  state->is_on, "settings", state->settings, "url_keys", state->url_keys);
    return json_pack("{so ss ss* so* sb sb sO* so ss* sb}", "path", key_path_to_json(state->path),
                     "server", entry->server, "folder", entry->folder, "original", original,
                     "added_by_link", entry->was_added_by_link, "removed", entry->was_removed,
                     "users_keys", entry->users_keys, "written", written, "definition",
                     state->definition, "in_file", state->is_in_file);
}

static int write_record(const struct link_record *record, enum record_moment moment)
{
    json_t *entries = json_array();
    FOR_EACH(entry, &record->entries)
        if (moment == BEFORE_THE_FILE)
            json_array_append(entries, entry_to_json(*entry, &(*entry)->saved));
        else if (is_worth_keeping(*entry))
            json_array_append(entries, entry_to_json(*entry, &(*entry)->last));
    const struct text text = text_of(json_line(
        json_pack("{si ss so so sb sb sb ss* ss* so sO sO sO}", "version", VERSION, "client",
                  record->client, "file", json_from_label(record->file), "home",
                  json_from_label(record->config_home), "backup", record->is_backup, "linked",
                  record->is_linked, "made_file", record->made_file, "profile", record->profile,
                  "fixed_profile", record->fixed_profile, "entries", entries, "made_containers",
                  record->made_containers, "layout", record->layout, "renames", record->renames)));
    struct text present;
    if (io_read_file(record->path, text.size, &present) == 0 && text_equals(present, text))
        return 0;
    return text.size > LIMIT_OUTPUT_BYTES ? -EFBIG : private_save(record->path, text);
}

struct fault link_record_save(const struct link_record *record, enum record_moment moment)
{
    const struct arena_mark mark = arena_mark();
    const bool goes = moment == AFTER_THE_FILE && link_record_is_empty(record) &&
                      json_object_size(record->renames) == 0;
    const int error = goes ? io_remove(record->path) : write_record(record, moment);
    arena_rewind(mark);
    if (error < 0 && !(goes && error == -ENOENT))
        return (struct fault){format("its record cannot be saved in %s: %s",
                                     path_parent(record->path), strerrordesc_np(-error)),
                              "see to that, and try again"};
    io_remove(format("%s.next", record->path));
    return (struct fault){0};
}

/* `written` has what mcpconf last wanted. In version 1 that is the entry's own object. */
static struct recorded_entry entry_from_json(const json_t *object, const json_t *written)
{
    const json_t *had = json_object_get(object, "original");
    const struct original original = {
        key_path_from_json(json_object_get(had, "path")), json_member_string(had, "profile"),
        json_member_string(had, "definition"), json_object_get(had, "keys"), says(had, "cleaned")};
    return (struct recorded_entry){
        .server = json_member_string(object, "server"),
        .folder = json_member_string(object, "folder"),
        .original = *original.path ? arena_copy(&original, sizeof original) : NULL,
        .was_added_by_link = says(object, "added_by_link"),
        .was_removed = says(object, "removed"),
        .users_keys = json_object_get(object, "users_keys"),
        .last = {key_path_from_json(json_object_get(object, "path")),
                 json_member_string(written, "server"), json_member_string(written, "name"),
                 says(written, "on"), json_object_get(written, "settings"),
                 json_object_get(written, "url_keys"), json_member_string(object, "definition"),
                 says(object, "in_file")},
    };
}

/*
 * In version 1, which 0.3.0 wrote, an entry had a `state` (exec, direct, parked or cleaned) and an
 * `origin` (client, link or later). Of an entry that kept its URL, it had only a digest, so that
 * entry's original is taken from the client's file here, if it is still the same.
 */
static void upgrade_entry(struct recorded_entry *entry, const json_t *old,
                          const struct client *client, const struct node *in_file)
{
    const char *state = json_member_string(old, "state"),
               *origin = json_member_string(old, "origin");
    json_t *present = in_file ? node_to_json(in_file, NULL, NULL) : NULL;
    json_t *start = start_keys_of(client, present);
    const char *digest = short_digest(json_dumps(start, JSON_SORT_KEYS), 8);
    struct entry_state *last = &entry->last;
    if (strings_equal(state, "direct") &&
        strings_equal(json_member_string(old, "direct_keys"), digest))
        last->url_keys = start;
    last->is_in_file = strings_equal(state, "direct") || strings_equal(state, "exec");
    last->is_on &= last->is_in_file;
    entry->was_added_by_link = strings_equal(origin, "link");
    struct original original = {last->path, json_member_string(old, "profile"),
                                json_member_string(old, "original_of"),
                                json_object_get(old, "original"), says(old, "whole")};
    if (!original.keys && last->url_keys) {
        original.keys = template_of_plain(last->url_keys);
        original.definition = last->definition;
    }
    /*
     * Version 1 kept only the start keys. Without the client's switch among them, `eject` would
     * take that switch for one that we had added, and drop it.
     */
    for (const char *const *key = NAMES("enabled", "disabled"); *key; key++)
        if (json_is_boolean(json_object_get(present, *key)) && !original.was_cleaned)
            json_object_set(original.keys, *key, json_object_get(present, *key));
    entry->original =
        strings_equal(origin, "client") ? arena_copy(&original, sizeof original) : NULL;
}

static void upgrade(struct link_record *record, const json_t *old, const struct client *client)
{
    struct saved_file file = client_file_open(record->file, client);
    struct table by_server = {0};
    for (size_t i = record->entries.count; i-- > 0;) {
        struct recorded_entry *entry = record->entries.items[i];
        upgrade_entry(entry, json_array_get(json_object_get(old, "entries"), i), client,
                      edit_intended(&file, entry->last.path));
        table_put(&by_server, text_of(entry->server), entry);
    }
    /*
     * A server that the file lacks by the user's choice is now an entry that is on, and not in it.
     */
    FOR_EACH_JSON(name, json_object_get(old, "left_out")) {
        struct recorded_entry *entry = table_slot(&by_server, json_text(name.value), sizeof *entry);
        if (!entry->server) {
            entry->server = json_text(name.value).data;
            entry->last.path = entry_path_for(client, edit_root(&file), entry->server);
            *VECTOR_ADD(&record->entries) = entry;
        }
        entry->last.is_on = true;
    }
}

/* Returns false if the record is damaged. */
static bool fill_record(struct link_record *record, const json_t *object, bool is_old)
{
    record->client = json_member_string(object, "client");
    record->file = json_member_string(object, "file");
    record->config_home = json_member_string(object, "home");
    record->is_backup = says(object, "backup");
    record->is_linked = says(object, "linked");
    record->made_file = says(object, "made_file");
    record->profile = json_member_string(object, "profile");
    record->fixed_profile = json_member_string(object, "fixed_profile");
    json_object_update(record->renames, json_object_get(object, "renames"));
    json_object_update(record->made_containers, json_object_get(object, "made_containers"));
    record->layout = json_object_get(object, is_old ? "undo" : "layout");
    FOR_EACH_JSON(item, json_object_get(object, "entries")) {
        const struct recorded_entry entry = entry_from_json(
            item.value, is_old ? item.value : json_object_get(item.value, "written"));
        if (!entry.server || !*entry.last.path)
            return false;
        *VECTOR_ADD(&record->entries) = arena_copy(&entry, sizeof entry);
    }
    if (!record->client || !record->file || !record->config_home || !json_is_array(record->layout))
        return false;
    if (is_old && client_named(record->client))
        upgrade(record, object, client_named(record->client));
    FOR_EACH(entry, &record->entries)
        (*entry)->saved = (*entry)->last;
    return true;
}

static int read_json(const char *path, json_t **object)
{
    struct text content = text_of("");
    const int error = io_read_file(path, LIMIT_OUTPUT_BYTES, &content);
    *object = json_loadb(content.data, content.size, JSON_ALLOW_NUL, NULL);
    return error;
}

struct link_record *link_record_load(const char *path)
{
    struct link_record *record = arena_alloc(sizeof *record);
    *record = (struct link_record){path, .made_containers = json_object(), .layout = json_array(),
                                   .renames = json_object()};
    json_t *object, *next;
    int error = read_json(path, &object);
    /* If 0.3.0 was killed while it saved, only the .next file has the new originals. */
    if (json_integer_value(json_object_get(object, "version")) < VERSION &&
        read_json(format("%s.next", path), &next) == 0 &&
        json_array_size(json_object_get(next, "entries")) >=
            json_array_size(json_object_get(object, "entries"))) {
        object = next;
        error = 0;
    }
    const json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (error < 0 && error != -ENOENT)
        record->fault = (struct fault){strerrordesc_np(-error), "see to that, and try again"};
    else if (version > VERSION)
        record->fault = (struct fault){"a later version of mcpconf wrote it", "use that version"};
    else if (error == 0 && (version < 1 || !fill_record(record, object, version == 1)))
        record->fault = (struct fault){
            "it is damaged", "remove it; `eject` then writes references in place of the tokens"};
    return record;
}

struct link_record *link_record_of(const struct process_env *process, const struct found_file *file)
{
    const char *home = recorded_home(process);
    struct link_record *record = link_record_load(format(
        "%s/%s-%s-%s.json", records_folder(&process->environment), short_digest(home, HOME_DIGITS),
        file->client->name, short_digest(file->path, FILE_DIGITS)));
    record->client = file->client->name;
    record->file = file->path;
    record->config_home = home;
    record->is_backup = file->is_backup;
    return record;
}

void link_record_rename(struct link_record *record, struct recorded_entry *entry, const char *name)
{
    FOR_EACH_JSON(former, record->renames)
        if (strings_equal(json_string_value(former.value), entry->server))
            json_string_set(former.value, name);
    json_object_set(record->renames, entry->server, json_string(name));
    entry->server = name;
}
