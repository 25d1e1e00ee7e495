#include "core/state/import_history.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/system/io.h"

enum { VERSION = 1 };

static const char *history_path(const struct state *state, const char *profile_folder)
{
    return format("%s/imports/%s", state->folder, digest_of(text_of(profile_folder)));
}

struct import_history import_history_load(const struct state *state, const char *profile_folder)
{
    struct text content = text_of("");
    io_read_file(history_path(state, profile_folder), LIMIT_OUTPUT_BYTES, &content);
    const json_t *saved = json_loadb(content.data, content.size, 0, NULL);
    if (json_integer_value(json_object_get(saved, "version")) != VERSION)
        return (struct import_history){0};
    return (struct import_history){json_object_get(saved, "entries"),
                                   json_object_get(saved, "secrets")};
}

int import_history_save(const struct state *state, const char *profile_folder,
                        const struct import_history *history)
{
    if (!history->is_changed)
        return 0;
    const json_t *saved = json_pack("{si sO* sO*}", "version", VERSION, "entries", history->entries,
                                    "secrets", history->secrets);
    return state_save(state, history_path(state, profile_folder), text_of(json_line(saved)));
}

import_record_list import_history_find(const struct import_history *history, const char *key)
{
    import_record_list records = {0};
    const char *digest;
    json_t *saved;
    json_object_foreach(json_object_get(history->entries, key), digest, saved) {
        const struct import_record record = {digest, json_member_string(saved, "server"),
                                             json_strings(json_object_get(saved, "secrets"))};
        if (record.server)
            *VECTOR_ADD(&records) = record;
    }
    return records;
}

static void put(struct import_history *history, json_t *object, const char *key, json_t *value)
{
    history->is_changed |= !json_equal(json_object_get(object, key), value);
    json_object_set(object, key, value);
}

void import_history_add(struct import_history *history, const char *key,
                        struct import_record record)
{
    if (!history->entries)
        history->entries = json_object();
    put(history, json_member_or_new(history->entries, key, json_object), record.digest,
        json_pack("{so so}", "server", json_from_label(record.server), "secrets",
                  json_from_strings(&record.secrets)));
}

bool import_history_has_secret(const struct import_history *history, const char *name)
{
    return json_object_get(history->secrets, name) != NULL;
}

void import_history_add_secret(struct import_history *history, const char *name)
{
    if (!history->secrets)
        history->secrets = json_object();
    put(history, history->secrets, name, json_true());
}
