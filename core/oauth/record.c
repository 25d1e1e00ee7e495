#include "core/oauth/record.h"

#include <errno.h>
#include <stddef.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/secrets/secret_store.h"
#include "core/system/io.h"
#include "core/system/private_file.h"
#include "core/system/status.h"
#include "core/oauth/random.h"

enum { RECORD_VERSION = 1, LOCK_RETRY_MILLISECONDS = 10, RANDOM_NAME_BYTES = 9 };

// clang-format off
#define STRING_FIELD(name) {#name, offsetof(struct login_record, name)}
// clang-format on

static const struct {
    const char *key;
    size_t offset;
} string_fields[] = {
    STRING_FIELD(issuer),       STRING_FIELD(token_endpoint), STRING_FIELD(revocation_endpoint),
    STRING_FIELD(resource),     STRING_FIELD(client_id),      STRING_FIELD(client_secret),
    STRING_FIELD(auth_method),  STRING_FIELD(scope),          STRING_FIELD(registered_redirect),
    STRING_FIELD(access_token), STRING_FIELD(refresh_token),
};

static const char **string_field(struct login_record *record, size_t index)
{
    return (const char **)((char *)record + string_fields[index].offset);
}

/* One line of ASCII, which any store takes and which can be cut anywhere. */
static struct text encode(struct login_record record)
{
    json_t *root = json_pack("{si sI sI sb}", "version", RECORD_VERSION, "renews",
                             (json_int_t)record.lifetime.renews, "expires",
                             (json_int_t)record.lifetime.expires, "client_credentials",
                             record.uses_client_credentials);
    for (size_t i = 0; i < COUNT_OF(string_fields); i++)
        if (*string_field(&record, i))
            json_object_set(root, string_fields[i].key, json_from_label(*string_field(&record, i)));
    return text_of(json_dumps(root, JSON_COMPACT | JSON_ENSURE_ASCII));
}

static const char *decode(struct text content, struct login_record *record)
{
    const json_t *root = json_loadb(content.data, content.size, 0, NULL);
    if (json_integer_value(json_object_get(root, "version")) > RECORD_VERSION)
        return "a later version of mcpconf wrote it";
    *record = (struct login_record){
        .lifetime = {json_integer_value(json_object_get(root, "renews")),
                     json_integer_value(json_object_get(root, "expires"))},
        .uses_client_credentials = json_is_true(json_object_get(root, "client_credentials")),
    };
    for (size_t i = 0; i < COUNT_OF(string_fields); i++)
        *string_field(record, i) = json_member_string(root, string_fields[i].key);
    const bool is_whole = record->issuer && record->token_endpoint && record->client_id &&
                          record->auth_method && record->access_token;
    return is_whole ? NULL : "it is damaged";
}

bool record_can_renew(const struct login_record *record)
{
    return record->refresh_token || record->uses_client_credentials;
}

static const char *path_of(const struct locked_login *login, enum login_file file)
{
    return login_path(login->request->folder, login->request->id, file);
}

static const char *file_failure(const char *path, int error)
{
    return error < 0 ? format("%s: %s", path, strerrordesc_np(-error)) : NULL;
}

static int wait_for_lock(const char *path, double seconds, int *lock)
{
    const double deadline = clock_seconds() + seconds;
    int error = private_folder(path_parent(path));
    if (error < 0)
        return error;
    while ((error = private_try_lock(path, lock)) == -EWOULDBLOCK && clock_seconds() < deadline)
        status_pause(LOCK_RETRY_MILLISECONDS);
    return error;
}

const char *record_lock(const struct login_request *request, const struct caller *caller,
                        double seconds, struct locked_login *login)
{
    *login = (struct locked_login){request, caller, arena_fd()};
    int error = wait_for_lock(path_of(login, LOGIN_LOCK), seconds, login->lock);
    if (error == -EWOULDBLOCK)
        return format("another process has been busy with the login for %g seconds", seconds);
    if (error < 0)
        return file_failure(path_of(login, LOGIN_LOCK), error);
    error = login_entry_read(request->folder, request->id, &(struct files){0}, &login->entry);
    login->exists = error == 0;
    if (error == -EPROTO)
        return "a later version of mcpconf made the login";
    return error == -ENOENT || error == -EUCLEAN ? NULL
                                                 : file_failure(path_of(login, LOGIN_ENTRY), error);
}

/* Part 0 has the item's own name. */
static struct secret part_of(const struct locked_login *login, const struct login_entry *entry,
                             size_t index)
{
    return (struct secret){
        .name = "login",
        .at.file = path_of(login, LOGIN_ENTRY),
        .manager = entry->store,
        .address = index > 0 ? format("%s.%zu", entry->item, index) : entry->item,
        .user_home = environment_home(login->caller->environment),
    };
}

static size_t part_bytes(const struct manager *store)
{
    return store->longest_value ? store->longest_value : LIMIT_SECRET_BYTES;
}

static const char *read_content(const struct locked_login *login, struct text *content)
{
    const char *path = path_of(login, LOGIN_RECORD);
    if (!login->entry.store)
        return file_failure(path, io_read_file(path, LIMIT_INPUT_BYTES, content));
    struct buffer whole = {0};
    for (size_t i = 0; i < login->entry.parts; i++) {
        const struct secret part = part_of(login, &login->entry, i);
        const char *failure = secret_store_read(login->caller, &part, content);
        if (failure)
            return failure;
        buffer_add(&whole, *content);
    }
    *content = buffer_text(&whole);
    return NULL;
}

static const char *write_content(const struct locked_login *login, const struct login_entry *entry,
                                 struct text content)
{
    const char *path = path_of(login, LOGIN_RECORD);
    if (!entry->store)
        return file_failure(
            path, private_replace(path, path_of(login, LOGIN_DRAFT), content, SURVIVES_POWER_LOSS));
    const char *failure = NULL;
    for (size_t i = 0; i < entry->parts && !failure; i++) {
        const struct secret part = part_of(login, entry, i);
        const size_t size = i + 1 < entry->parts ? part_bytes(entry->store) : content.size;
        failure = secret_store_write(login->caller, &part, (struct text){content.data, size});
        content = text_after(content, size);
    }
    return failure;
}

static const char *remove_content(const struct locked_login *login, const struct login_entry *entry)
{
    if (!entry->store) {
        const int error = io_remove(path_of(login, LOGIN_RECORD));
        return file_failure(path_of(login, LOGIN_RECORD), error == -ENOENT ? 0 : error);
    }
    const char *failure = NULL;
    for (size_t i = 0; i < entry->parts && !failure; i++) {
        const struct secret part = part_of(login, entry, i);
        failure = secret_store_remove(login->caller, &part);
    }
    return failure;
}

const char *record_load(const struct locked_login *login, struct login_record *record)
{
    struct text content;
    const char *failure = read_content(login, &content);
    if (!failure)
        failure = decode(content, record);
    return failure ? format("cannot read the login from %s: %s", login_store_label(&login->entry),
                            failure)
                   : NULL;
}

/* The name is random, so that machines which share a password store do not share a login. */
static struct login_entry new_entry(const struct locked_login *login, const struct manager *store,
                                    const struct login_record *record, size_t bytes)
{
    const struct login_request *request = login->request;
    return (struct login_entry){
        .id = request->id,
        .server = request->server,
        .profile = request->profile,
        .store = store,
        .item = store ? format("mcpconf/logins/%s/login-%s", request->profile,
                               random_word(RANDOM_NAME_BYTES))
                      : "",
        .parts = store ? (bytes - 1) / part_bytes(store) + 1 : 1,
        .instance = random_word(RANDOM_NAME_BYTES),
        .revision = random_word(RANDOM_NAME_BYTES),
        .lifetime = record->lifetime,
        .is_renewable = record_can_renew(record),
    };
}

/* The entry is written last, so that it never names a record that is not whole. */
static const char *replace(struct locked_login *login, const struct login_entry *entry,
                           struct text content)
{
    const bool has_moved = login->exists && strcmp(login->entry.item, entry->item) != 0;
    const char *failure = write_content(login, entry, content);
    if (!failure)
        failure = file_failure(path_of(login, LOGIN_ENTRY),
                               login_entry_write(login->request->folder, entry));
    if (failure && (has_moved || !login->exists))
        remove_content(login, entry);
    if (failure)
        return format("cannot save the login in %s: %s", login_store_label(entry), failure);
    if (has_moved)
        remove_content(login, &login->entry);
    login->entry = *entry;
    login->exists = true;
    return NULL;
}

const char *record_create(struct locked_login *login, const struct manager *store,
                          const struct login_record *record)
{
    const struct text content = encode(*record);
    const struct login_entry entry = new_entry(login, store, record, content.size);
    return replace(login, &entry, content);
}

/* Several parts cannot be replaced in one step, so they are written under a new name. */
const char *record_update(struct locked_login *login, const struct login_record *record)
{
    const struct text content = encode(*record);
    struct login_entry entry = new_entry(login, login->entry.store, record, content.size);
    entry.instance = login->entry.instance;
    if (entry.parts == 1 && login->entry.parts == 1)
        entry.item = login->entry.item;
    return replace(login, &entry, content);
}

const char *record_remove(struct locked_login *login)
{
    const char *failure =
        file_failure(path_of(login, LOGIN_ENTRY), io_remove(path_of(login, LOGIN_ENTRY)));
    login->exists = failure != NULL;
    return failure ? failure : remove_content(login, &login->entry);
}

const char *record_try_store(const struct locked_login *login, const struct manager *store)
{
    if (!store)
        return NULL;
    const struct text content = text_of("a test of the store");
    const struct login_entry entry =
        new_entry(login, store, &(struct login_record){0}, content.size);
    const char *failure = write_content(login, &entry, content);
    if (failure)
        return format("cannot save a login in %s: %s; --store env always works", store->name,
                      failure);
    remove_content(login, &entry);
    return NULL;
}
