#include "core/secrets/login_index.h"

#include <errno.h>
#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/private_file.h"

/* An id is HOME/REST, so that each home folder's logins have a folder to themselves. */
enum { ENTRY_VERSION = 1, HOME_DIGITS = 16, REST_DIGITS = 32 };

static const char *const suffixes[] = {
    [LOGIN_ENTRY] = ".json", [LOGIN_RECORD] = ".tokens",        [LOGIN_WANTED_SCOPE] = ".scope",
    [LOGIN_LOCK] = ".lock",  [LOGIN_BROWSER_LOCK] = ".browser", [LOGIN_DRAFT] = ".draft",
};

const char *logins_folder(const struct environment *environment)
{
    return path_join(environment_folder(environment, "XDG_DATA_HOME", ".local/share"),
                     "mcpconf/logins");
}

/* A home folder is the same one by whichever link it is reached. */
static const char *home_digest(const char *config_home, struct files *files)
{
    struct file home;
    const char *path = files_locate(files, config_home, &home) == 0 ? home.path : config_home;
    return format("%.*s", HOME_DIGITS, digest_of(text_of(path)));
}

const char *login_id(const struct login_key *key, struct files *files)
{
    const char *rest =
        format("%s %s %s", key->profile, digest_of(key->server), digest_of(key->url));
    return format("%s/%.*s", home_digest(key->config_home, files), REST_DIGITS,
                  digest_of(text_of(rest)));
}

static bool is_digest(struct text text, size_t digits)
{
    return text.size == digits && text_span(text, ASCII_DIGITS "abcdef") == digits;
}

bool login_id_is_valid(const char *id)
{
    struct text rest = text_of(id);
    const struct text home = text_take_until(&rest, '/');
    return is_digest(home, HOME_DIGITS) && is_digest(rest, REST_DIGITS);
}

const char *login_path(const char *folder, const char *id, enum login_file file)
{
    return format("%s/%s%s", folder, id, suffixes[file]);
}

static int decode_entry(struct text content, struct login_entry *entry)
{
    json_t *root = json_loadb(content.data, content.size, 0, NULL);
    if (json_integer_value(json_object_get(root, "version")) > ENTRY_VERSION)
        return -EPROTO;
    const char *store;
    json_int_t parts, renews, expires;
    if (json_unpack(root, "{ss ss ss ss ss ss sI sI sI}", "instance", &entry->instance, "revision",
                    &entry->revision, "server", &entry->server, "profile", &entry->profile, "store",
                    &store, "item", &entry->item, "parts", &parts, "renews", &renews, "expires",
                    &expires) != 0 ||
        parts < 1)
        return -EUCLEAN;
    entry->parts = (size_t)parts;
    entry->lifetime = (struct token_lifetime){renews, expires};
    entry->is_renewable = json_is_true(json_object_get(root, "renewable"));
    entry->store = manager_named(store);
    const bool is_store =
        entry->store ? entry->store->store_command != NULL : !strcmp(store, "env");
    return is_store ? 0 : -EUCLEAN;
}

int login_entry_read(const char *folder, const char *id, struct files *files,
                     struct login_entry *entry)
{
    struct file file;
    const int error = files_read(files, login_path(folder, id, LOGIN_ENTRY), &file);
    if (error < 0)
        return file_is_absent(error) ? -ENOENT : error;
    entry->id = id;
    return decode_entry(file.content, entry);
}

/* The profile is named, since the user may run it in another folder. */
const char *login_command_line(const char *server, const char *profile)
{
    return format("mcpconf login %s --profile %s", path_quoted(server), profile);
}

const char *login_secret_name(const char *server)
{
    return format("login:%s", server);
}

const char *login_store_label(const struct login_entry *entry)
{
    return entry->store ? entry->store->name : "a private file";
}

int login_entry_write(const char *folder, const struct login_entry *entry)
{
    const json_t *root =
        json_pack("{si so ss ss ss sI sI sI sb ss ss}", "version", ENTRY_VERSION, "server",
                  json_from_label(entry->server), "profile", entry->profile, "store",
                  entry->store ? entry->store->name : "env", "item", entry->item, "parts",
                  (json_int_t)entry->parts, "renews", (json_int_t)entry->lifetime.renews, "expires",
                  (json_int_t)entry->lifetime.expires, "renewable", entry->is_renewable, "instance",
                  entry->instance, "revision", entry->revision);
    return private_replace(login_path(folder, entry->id, LOGIN_ENTRY),
                           login_path(folder, entry->id, LOGIN_DRAFT),
                           text_of(format("%s\n", json_line(root))), SURVIVES_POWER_LOSS);
}

static int by_profile_and_server(const void *left, const void *right)
{
    const struct login_entry *one = left, *other = right;
    const int order = strcmp(one->profile, other->profile);
    return order ? order : strcmp(one->server, other->server);
}

login_list login_entries(const char *folder, const char *config_home, struct files *files)
{
    const char *home = home_digest(config_home, files);
    string_list names = {0};
    login_list entries = {0};
    io_list_folder(path_join(folder, home), &names);
    FOR_EACH(name, &names) {
        const char *id = format("%s/%.*s", home, REST_DIGITS, *name);
        struct login_entry entry;
        if (text_ends_with(text_of(*name), suffixes[LOGIN_ENTRY]) && login_id_is_valid(id) &&
            login_entry_read(folder, id, files, &entry) == 0)
            *VECTOR_ADD(&entries) = entry;
    }
    if (entries.count > 1)
        qsort(entries.items, entries.count, sizeof *entries.items, by_profile_and_server);
    return entries;
}
