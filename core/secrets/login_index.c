#include "core/secrets/login_index.h"

#include <errno.h>
#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/config/home_paths.h"
#include "core/system/io.h"

/* An id is HOME/REST, so that each home folder's logins have a folder to themselves. */
enum { ENTRY_VERSION = 1, HOME_DIGITS = 16, REST_DIGITS = 32 };

static const char *const suffixes[] = {
    [LOGIN_ENTRY] = ".json", [LOGIN_RECORD] = ".tokens",        [LOGIN_WANTED_SCOPE] = ".scope",
    [LOGIN_LOCK] = ".lock",  [LOGIN_BROWSER_LOCK] = ".browser", [LOGIN_DRAFT] = ".draft",
    [LOGIN_WAKER] = ".wake",
};

const char *logins_folder(const struct environment *environment)
{
    return environment_data_folder(environment, "logins");
}

/* The name of the folder that has this home folder's logins. */
static const char *home_digest(const char *config_home, const struct environment *environment,
                               struct files *files)
{
    const string_list paths = home_real_paths(config_home, environment, files);
    FOR_EACH(path, &paths) {
        const char *digest = short_digest(*path, HOME_DIGITS);
        if (paths.count == 1 ||
            files_is_folder(files, path_join(logins_folder(environment), digest)))
            return digest;
    }
    return short_digest(paths.items[0], HOME_DIGITS);
}

const char *login_id(const struct login_key *key, const struct environment *environment,
                     struct files *files)
{
    const char *rest =
        format("%s %s %s", key->profile, digest_of(key->server), digest_of(key->url));
    return path_join(home_digest(key->config_home, environment, files),
                     short_digest(rest, REST_DIGITS));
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

int login_entry_read(const char *folder, const char *id, struct files *files,
                     struct login_entry *entry)
{
    struct file file;
    const int error = files_read(files, login_path(folder, id, LOGIN_ENTRY), &file);
    if (error < 0)
        return file_is_absent(error) ? -ENOENT : error;
    entry->id = id;
    json_t *root = json_loadb(file.content.data, file.content.size, 0, NULL);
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
    entry->issuer = json_member_string(root, "issuer");
    entry->account = json_member_string(root, "account");
    entry->store = manager_named(store);
    const bool is_store =
        entry->store ? entry->store->store_command != NULL : !strcmp(store, "env");
    return is_store ? 0 : -EUCLEAN;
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
        json_pack("{si so ss ss ss sI sI sI sb ss ss ss* ss*}", "version", ENTRY_VERSION, "server",
                  json_from_label(entry->server), "profile", entry->profile, "store",
                  entry->store ? entry->store->name : "env", "item", entry->item, "parts",
                  (json_int_t)entry->parts, "renews", (json_int_t)entry->lifetime.renews, "expires",
                  (json_int_t)entry->lifetime.expires, "renewable", entry->is_renewable, "instance",
                  entry->instance, "revision", entry->revision, "issuer", entry->issuer, "account",
                  entry->account);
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

login_list login_entries(const char *config_home, const struct environment *environment,
                         struct files *files)
{
    const char *folder = logins_folder(environment);
    const char *home = home_digest(config_home, environment, files);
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

static const char *scope_of(const struct value *scopes)
{
    if (!value_is(scopes, NODE_LIST))
        return value_string(scopes);
    string_list names = {0};
    FOR_EACH(scope, &scopes->members)
        if (value_string(scope))
            string_list_add(&names, value_string(scope));
    return join(&names, " ");
}

/* Claude Code, Codex and OpenCode let an entry state the port alone. */
static const char *redirect_of(const struct server *server)
{
    const char *uri = value_string(server_value(server, ROLE_REDIRECT_URI));
    const char *port = value_string(server_value(server, ROLE_CALLBACK_PORT));
    return uri || !port ? uri : format("http://localhost:%s/callback", port);
}

static struct oauth_settings settings_of(const struct server *server)
{
    const struct value *oauth = value_get(server->fields, "oauth");
    return (struct oauth_settings){
        .client_id = value_string(server_value(server, ROLE_CLIENT_ID)),
        .client_secret = value_string(server_value(server, ROLE_CLIENT_SECRET)),
        .scope = scope_of(server_value(server, ROLE_SCOPES)),
        .redirect_uri = redirect_of(server),
        .grant = value_string(value_get(oauth, "grant")),
        .issuer = value_string(value_get(oauth, "issuer")),
        .resource = value_string(value_get(oauth, "resource")),
        .parameters = value_get(oauth, "parameters"),
        .assumes_pkce = text_is(value_text(value_get(oauth, "assume_pkce"), POLICY_REVEAL), "true"),
    };
}

/* A bridge and a refresh may run in any folder, so a path counts from the entry's own file. */
static struct tls_files tls_files_of(const struct server *server)
{
    struct tls_files tls = server_tls_files(server);
    const char **const paths[] = {&tls.authority, &tls.certificate, &tls.key};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i])
            *paths[i] = path_from(path_parent(server->entry->at.file), *paths[i]);
    return tls;
}

bool client_credentials_are_used(const struct oauth_settings *settings)
{
    return strings_equal(settings->grant, "client_credentials");
}

struct login_request login_request_for(const struct server *server, const char *config_home,
                                       const char *profile, const struct environment *environment,
                                       struct files *files)
{
    /* No profile has the empty name, so a forbidden server finds no login. */
    const char *owner = server->login == LOGIN_FORBIDDEN ? "" : profile;
    const struct login_key key = {config_home, owner, server->entry->name,
                                  value_text(server_value(server, ROLE_URL), POLICY_REVEAL)};
    return (struct login_request){
        .folder = logins_folder(environment),
        .id = login_id(&key, environment, files),
        .profile = profile,
        .server = server->entry->label,
        .url = text_string(key.url),
        .settings = settings_of(server),
        tls_files_of(server),
    };
}
