#include "core/link/link_record.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/private_file.h"

enum { VERSION = 1 };

static const char *const state_names[] = {"exec", "direct", "parked", "cleaned", NULL};
static const char *const origin_names[] = {"client", "link", "later", NULL};

const char *records_folder(const struct environment *environment)
{
    return path_join(environment_folder(environment, "XDG_DATA_HOME", ".local/share"),
                     "mcpconf/links");
}

static const char *home_mark(const char *config_home)
{
    return format("%.8s", digest_of(text_of(config_home)));
}

static const char *unfinished_path(const struct link_record *record)
{
    return format("%s.next", record->path);
}

struct link_record *record_new(const char *folder, const char *config_home, const char *client,
                               const char *file)
{
    const char *path = format("%s/%s-%s-%.16s.json", folder, home_mark(config_home), client,
                              digest_of(text_of(file)));
    const struct link_record record = {path, client, file, config_home, .undo = json_array()};
    return arena_copy(&record, sizeof record);
}

bool record_is_empty(const struct link_record *record)
{
    FOR_EACH(entry, &record->entries)
        if ((*entry)->state != ENTRY_IS_FORGOTTEN)
            return false;
    return !record->is_linked;
}

static json_t *entry_to_json(const struct recorded_entry *entry)
{
    const string_list keys = string_list_of(entry->path);
    return json_pack("{so ss ss* ss* ss ss sb sO* ss* ss* ss* ss* sb sO* ss*}", "path",
                     json_from_strings(&keys), "server", entry->server, "profile", entry->profile,
                     "folder", entry->folder, "state", state_names[entry->state], "origin",
                     origin_names[entry->origin], "whole", entry->was_cleaned, "original",
                     entry->original, "original_of", entry->original_of, "definition",
                     entry->definition, "name", entry->name, "mark", entry->mark, "on",
                     entry->is_on, "settings", entry->settings, "direct_keys", entry->direct_keys);
}

static json_t *record_to_json(const struct link_record *record)
{
    json_t *entries = json_array(), *left_out = json_array();
    FOR_EACH(entry, &record->entries)
        if ((*entry)->state != ENTRY_IS_FORGOTTEN)
            json_array_append(entries, entry_to_json(*entry));
    for (void *at = table_first(&record->left_out); at; at = table_next(&record->left_out, at))
        json_array_append(left_out, json_from_text(table_key(at)));
    return json_pack("{si ss so so sb sb sb ss* so so sO}", "version", VERSION, "client",
                     record->client, "file", json_from_label(record->file), "home",
                     json_from_label(record->config_home), "backup", record->is_backup, "linked",
                     record->is_linked, "made_file", record->made_file, "profile", record->profile,
                     "entries", entries, "left_out", left_out, "undo", record->undo);
}

const char *record_text(const struct link_record *record)
{
    return json_line(record_to_json(record));
}

/* -1 if it is none of them. */
static int index_in(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

/* NULL if it is damaged. */
static struct recorded_entry *entry_from_json(const json_t *object)
{
    string_list keys = json_strings(json_object_get(object, "path"));
    const int state = index_in(state_names, json_member_string(object, "state"));
    const int origin = index_in(origin_names, json_member_string(object, "origin"));
    if (keys.count == 0 || state < 0 || origin < 0 || !json_member_string(object, "server"))
        return NULL;
    string_list_add(&keys, NULL);
    const struct recorded_entry entry = {
        .path = keys.items,
        .server = json_member_string(object, "server"),
        .profile = json_member_string(object, "profile"),
        .folder = json_member_string(object, "folder"),
        .state = (enum entry_state)state,
        .origin = (enum entry_origin)origin,
        .was_cleaned = json_is_true(json_object_get(object, "whole")),
        .original = json_object_get(object, "original"),
        .original_of = json_member_string(object, "original_of"),
        .definition = json_member_string(object, "definition"),
        .name = json_member_string(object, "name"),
        .mark = json_member_string(object, "mark"),
        .is_on = json_is_true(json_object_get(object, "on")),
        .settings = json_object_get(object, "settings"),
        .direct_keys = json_member_string(object, "direct_keys"),
    };
    return arena_copy(&entry, sizeof entry);
}

static bool fill_record(struct link_record *record, const json_t *object)
{
    record->client = json_member_string(object, "client");
    record->file = json_member_string(object, "file");
    record->is_backup = json_is_true(json_object_get(object, "backup"));
    record->is_linked = json_is_true(json_object_get(object, "linked"));
    record->made_file = json_is_true(json_object_get(object, "made_file"));
    record->profile = json_member_string(object, "profile");
    record->undo = json_object_get(object, "undo");
    record->mark_before = json_member_string(object, "before");
    const string_list left_out = json_strings(json_object_get(object, "left_out"));
    FOR_EACH(name, &left_out)
        table_put(&record->left_out, text_of(*name), *name);
    const json_t *entries = json_object_get(object, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!(*VECTOR_ADD(&record->entries) = entry_from_json(json_array_get(entries, i))))
            return false;
    return record->client && record->file && json_is_array(record->undo);
}

static struct link_record *record_read(const char *path, const char *own_path,
                                       const char *config_home)
{
    struct link_record *record = arena_alloc(sizeof *record);
    *record = (struct link_record){own_path, .config_home = config_home};
    struct text content = text_of("");
    const int error = io_read_file(path, LIMIT_OUTPUT_BYTES, &content);
    const json_t *object = json_loadb(content.data, content.size, JSON_ALLOW_NUL, NULL);
    const json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (error < 0)
        record->fault = (struct fault){strerrordesc_np(-error), "see to that, and try again"};
    else if (version > VERSION)
        record->fault = (struct fault){"a later version of mcpconf wrote it", "use that version"};
    else if (version != VERSION || !fill_record(record, object))
        record->fault = (struct fault){
            "it is damaged", "remove it; `eject` then writes references in place of the tokens"};
    record->path = record->fault.cause ? path : own_path;
    return record;
}

/* The names are sorted, so an unfinished record comes right after the one that it is to replace. */
record_list records_load(const char *folder, const char *config_home)
{
    record_list records = {0};
    const string_list paths = io_glob(folder, format("%s-*.json*", home_mark(config_home)));
    FOR_EACH(path, &paths) {
        const struct text name = text_of(*path);
        const bool is_unfinished = text_ends_with(name, ".json.next");
        if (!is_unfinished && !text_ends_with(name, ".json"))
            continue;
        const char *own_path = text_string(
            (struct text){name.data, name.size - (is_unfinished ? strlen(".next") : 0)});
        struct link_record *record = record_read(*path, own_path, config_home);
        if (!is_unfinished || record->fault.cause) {
            *VECTOR_ADD(&records) = record;
            continue;
        }
        if (records.count == 0 || strcmp(records.items[records.count - 1]->path, own_path) != 0)
            *VECTOR_ADD(&records) = record_new(folder, config_home, record->client, record->file);
        records.items[records.count - 1]->unfinished = record;
    }
    return records;
}

int record_begin(const struct link_record *record, const char *mark_before)
{
    const struct arena_mark mark = arena_mark();
    json_t *object = record_to_json(record);
    json_object_set(object, "before", json_string(mark_before));
    int error = io_make_folders(path_parent(record->path));
    if (error == 0)
        error = private_replace(unfinished_path(record), format("%s.draft", record->path),
                                text_of(json_line(object)), SURVIVES_POWER_LOSS);
    arena_rewind(mark);
    return error;
}

bool records_have_unfinished(const char *folder)
{
    return io_glob(folder, "*.json.next").count > 0;
}

int record_commit(const struct link_record *record)
{
    if (!record_is_empty(record))
        return io_rename(unfinished_path(record), record->path);
    io_remove(record->path);
    return io_remove(unfinished_path(record));
}

void record_abandon(const struct link_record *record)
{
    io_remove(unfinished_path(record));
}
