#include "core/oauth/record.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/secrets/fetch.h"
#include "core/system/io.h"

enum { RECORD_VERSION = 1, RANDOM_NAME_BYTES = 9, LIMIT_WANTED_BYTES = 16384 };

#define LOGIN_ITEMS "mcpconf/logins"

// clang-format off
#define STRING_FIELD(name) {#name, offsetof(struct login_record, name)}
#define TLS_FIELD(name) {"tls." #name, offsetof(struct login_record, via.tls.name)}
// clang-format on

static const struct {
    const char *key;
    size_t offset;
} string_fields[] = {
    STRING_FIELD(issuer),       STRING_FIELD(token_endpoint), STRING_FIELD(revocation_endpoint),
    STRING_FIELD(resource),     STRING_FIELD(client_id),      STRING_FIELD(client_secret),
    STRING_FIELD(auth_method),  STRING_FIELD(scope),          STRING_FIELD(registered_redirect),
    STRING_FIELD(access_token), STRING_FIELD(refresh_token),  STRING_FIELD(account),
    TLS_FIELD(authority),       TLS_FIELD(certificate),       TLS_FIELD(key),
    TLS_FIELD(passphrase),
};

static const char **string_field(struct login_record *record, size_t index)
{
    return (const char **)((char *)record + string_fields[index].offset);
}

/* One line of ASCII, which any store takes and which can be cut anywhere. */
static struct text encode_record(struct login_record record)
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

static const char *decode_record(struct text content, struct login_record *record)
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

static const char *path_of(const struct login_request *request, enum login_file file)
{
    return login_path(request->folder, request->id, file);
}

static const char *file_failure(const char *path, int error)
{
    return error < 0 ? format("%s: %s", path, strerrordesc_np(-error)) : NULL;
}

const char *record_lock(const struct login_request *request, const struct caller *caller,
                        double seconds, struct locked_login *login)
{
    *login = (struct locked_login){request, caller, arena_fd()};
    const char *lock = path_of(request, LOGIN_LOCK);
    int error = private_folder(path_parent(lock));
    if (error == 0)
        error = private_lock(lock, seconds, login->lock);
    if (error == -EWOULDBLOCK)
        return format("another process has been busy with the login for %g seconds", seconds);
    if (error < 0)
        return file_failure(lock, error);
    error = login_entry_read(request->folder, request->id, &(struct files){0}, &login->entry);
    login->exists = error == 0;
    if (error == -EPROTO)
        return "a later version of mcpconf made the login";
    return file_failure(path_of(request, LOGIN_ENTRY),
                        error == -ENOENT || error == -EUCLEAN ? 0 : error);
}

/* A record that is too long for one item is cut into parts named ITEM, ITEM.1, ITEM.2 and so on. */
static const struct secret *part_of(const struct locked_login *login,
                                    const struct login_entry *entry, size_t index)
{
    const struct secret part = {
        .name = "login",
        .at.file = path_of(login->request, LOGIN_ENTRY),
        .manager = entry->store,
        .address = index > 0 ? format("%s.%zu", entry->item, index) : entry->item,
        .user_home = environment_home(login->caller->environment),
    };
    return arena_copy(&part, sizeof part);
}

static size_t part_bytes(const struct manager *store)
{
    return store->longest_value ? store->longest_value : LIMIT_SECRET_BYTES;
}

static const char *read_content(const struct locked_login *login, struct text *content)
{
    const char *path = path_of(login->request, LOGIN_RECORD);
    if (!login->entry.store)
        return file_failure(path, io_read_file(path, LIMIT_INPUT_BYTES, content));
    struct buffer whole = {0};
    for (size_t i = 0; i < login->entry.parts; i++) {
        const char *failure =
            secret_store_read(login->caller, part_of(login, &login->entry, i), content);
        if (failure)
            return failure;
        buffer_add(&whole, *content);
    }
    *content = buffer_text(&whole);
    return NULL;
}

/*
 * pass commits each change that git does not ignore, which would be one for each refresh. A login
 * is of no use to another machine either. So its folder ignores all that is in it, this file
 * included.
 */
static void keep_out_of_git(const struct environment *environment)
{
    const char *store = pass_store_folder(environment);
    const char *path = path_join(store, LOGIN_ITEMS "/.gitignore");
    if (access(path_join(store, ".git"), F_OK) == 0 && access(path, F_OK) < 0 &&
        io_make_folders(path_parent(path)) == 0)
        private_replace(path, format("%s.%d", path, getpid()), text_of("*\n"), SURVIVES_CRASH);
}

static const char *write_content(const struct locked_login *login, const struct login_entry *entry,
                                 struct text content)
{
    const char *path = path_of(login->request, LOGIN_RECORD);
    if (!entry->store)
        return file_failure(path, private_replace(path, path_of(login->request, LOGIN_DRAFT),
                                                  content, SURVIVES_POWER_LOSS));
    if (entry->store == &pass_manager)
        keep_out_of_git(login->caller->environment);
    const char *failure = NULL;
    const size_t size = part_bytes(entry->store);
    for (size_t i = 0; i < entry->parts && !failure; i++)
        failure = secret_store_write(login->caller, part_of(login, entry, i),
                                     text_slice(content, i * size, size));
    return failure;
}

static const char *remove_content(const struct locked_login *login, const struct login_entry *entry)
{
    const char *path = path_of(login->request, LOGIN_RECORD);
    const int error = entry->store ? 0 : io_remove(path);
    const char *failure = file_failure(path, error == -ENOENT ? 0 : error);
    for (size_t i = 0; entry->store && i < entry->parts && !failure; i++)
        failure = secret_store_remove(login->caller, part_of(login, entry, i));
    return failure;
}

const char *record_load(const struct locked_login *login, struct login_record *record)
{
    struct text content;
    const char *failure = read_content(login, &content);
    if (!failure)
        failure = decode_record(content, record);
    record->via.environment = login->caller->environment;
    const char *store = login_store_label(&login->entry);
    return failure ? format("cannot read the login from %s: %s", store, failure) : NULL;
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
        .item = store ? format(LOGIN_ITEMS "/%s/login-%s", request->profile,
                               random_word(RANDOM_NAME_BYTES))
                      : "",
        .parts = store ? (bytes - 1) / part_bytes(store) + 1 : 1,
        .instance = random_word(RANDOM_NAME_BYTES),
        .revision = random_word(RANDOM_NAME_BYTES),
        .issuer = record->issuer,
        .account = record->account,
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
        failure = file_failure(path_of(login->request, LOGIN_ENTRY),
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
    const struct text content = encode_record(*record);
    const struct login_entry entry = new_entry(login, store, record, content.size);
    const char *failure = replace(login, &entry, content);
    private_wake_listeners(path_of(login->request, LOGIN_WAKER));
    return failure;
}

/*
 * Several parts cannot be replaced in one step, so they are written under a new name. So is a login
 * of 0.3.0, whose entry has no issuer, since git may track its item.
 */
const char *record_update(struct locked_login *login, const struct login_record *record)
{
    const struct text content = encode_record(*record);
    struct login_entry entry = new_entry(login, login->entry.store, record, content.size);
    entry.instance = login->entry.instance;
    if (entry.parts == 1 && login->entry.parts == 1 && login->entry.issuer)
        entry.item = login->entry.item;
    return replace(login, &entry, content);
}

const char *record_remove(struct locked_login *login)
{
    const char *path = path_of(login->request, LOGIN_ENTRY);
    const char *failure = file_failure(path, io_remove(path));
    login->exists = failure != NULL;
    private_wake_listeners(path_of(login->request, LOGIN_WAKER));
    return failure ? failure : remove_content(login, &login->entry);
}

const char *record_try_store(const struct locked_login *login, const struct manager *store)
{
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

const char *scope_wanted(const struct login_request *request)
{
    struct text content;
    return io_read_file(path_of(request, LOGIN_WANTED_SCOPE), LIMIT_WANTED_BYTES, &content) == 0
               ? content.data
               : NULL;
}

/* It takes no lock. If two bridges write at once, the server asks the loser again. */
void scope_add_wanted(const struct login_request *request, const char *scope)
{
    const char *path = path_of(request, LOGIN_WANTED_SCOPE);
    const char *known = scope_wanted(request);
    const struct text all = text_of(scope_union(known, scope));
    if (!text_is(all, known ? known : "") && all.size < LIMIT_WANTED_BYTES &&
        private_folder(path_parent(path)) == 0)
        private_replace(path, format("%s.%d", path, getpid()), all, SURVIVES_CRASH);
}
