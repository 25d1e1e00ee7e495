#include "core/state/import_history.h"

#include "core/base/json.h"
#include "core/base/limits.h"

enum { VERSION = 1 };

struct import_history import_history_load(const struct state *state, const char *profile_folder)
{
    const struct text content =
        io_content(state_path(state, "imports", profile_folder), LIMIT_OUTPUT_BYTES);
    const json_t *saved = json_loadb(content.data, content.size, 0, NULL);
    const bool is_known = json_integer_value(json_object_get(saved, "version")) == VERSION;
    return (struct import_history){is_known ? json_object_get(saved, "entries") : NULL};
}

int import_history_save(const struct state *state, const char *profile_folder,
                        const struct import_history *history)
{
    if (!history->is_changed)
        return 0;
    const json_t *saved = json_pack("{si sO*}", "version", VERSION, "entries", history->entries);
    return state_save(state, state_path(state, "imports", profile_folder),
                      text_of(json_line(saved)));
}

import_record_list import_history_find(const struct import_history *history, const char *key)
{
    import_record_list records = {0};
    FOR_EACH_JSON(version, json_object_get(history->entries, key)) {
        const struct import_record record = {
            version.key, json_member_string(version.value, "server"),
            json_strings(json_object_get(version.value, "secrets")),
            json_member_string(version.value, "file")};
        if (record.digest && record.server)
            *VECTOR_ADD(&records) = record;
    }
    return records;
}

void import_history_add(struct import_history *history, const char *key,
                        struct import_record record)
{
    if (!history->entries)
        history->entries = json_object();
    json_t *versions = json_member_or_new(history->entries, key, json_object);
    json_t *saved =
        json_pack("{so so so}", "server", json_from_label(record.server), "secrets",
                  json_from_strings(&record.secrets), "file", json_from_label(record.file));
    history->is_changed |= !json_equal(json_object_get(versions, record.digest), saved);
    json_object_set(versions, record.digest, saved);
}
