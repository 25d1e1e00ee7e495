#include "core/link/passed_variables.h"

#include <fnmatch.h>

#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/state/checkout.h"
#include "core/config/secret_name.h"
#include "core/secrets/declaration.h"

static const char *const of_login[] = {"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", NULL};

static const char *const of_stores[] = {"PASSWORD_STORE_DIR", "GNUPGHOME", NULL};

static const char *const of_network[] = {"http_proxy",
                                         "HTTP_PROXY",
                                         "https_proxy",
                                         "HTTPS_PROXY",
                                         "all_proxy",
                                         "ALL_PROXY",
                                         "no_proxy",
                                         "NO_PROXY",
                                         "SSL_CERT_FILE",
                                         "SSL_CERT_DIR",
                                         "CURL_CA_BUNDLE",
                                         "NODE_EXTRA_CA_CERTS",
                                         NULL};

/* The folders that hold the logins, the approvals and the log, with their defaults. */
static const struct {
    const char *name, *in_home;
} xdg_folders[] = {{"XDG_DATA_HOME", ".local/share"}, {"XDG_STATE_HOME", ".local/state"}};

/* Every PATH has these, a desktop's too. */
static const char *const system_folders[] = {
    "/usr/local/sbin", "/usr/local/bin",   "/usr/sbin", "/usr/bin", "/sbin", "/bin",
    "/usr/games",      "/usr/local/games", NULL};

void list_name_once(json_t *entry, const char *key, const char *name)
{
    json_t *names = json_member_or_new(entry, key, json_array);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_is(json_text(json_array_get(names, i)), name))
            return;
    json_array_append(names, json_from_label(name));
}

static void set_variable(const struct client *client, json_t *entry, const char *name,
                         json_t *value)
{
    json_object_set(json_member_or_new(entry, env_key_of(client), json_object), name, value);
}

static void pin(const struct client *client, json_t *entry, const char *name, const char *value)
{
    if (value)
        set_variable(client, entry, name, escaped(json_from_label(value), client->format.escape));
}

static bool looks_secret(const char *name, const char *value)
{
    return name_is_secret(text_of(name), SUSPECT_NARROWLY) || (value && strchr(value, '@'));
}

/* Gemini CLI goes by parts of the name, and by a password in the value. */
static bool is_stripped(const struct client *client, const char *name, const char *value)
{
    const enum passed_environment passed = client->user_entry.environment;
    return passed == PASSES_LITTLE ||
           (passed == PASSES_NO_SECRETS &&
            (!value || looks_secret(name, value) || strstr(name, "CERT") || strstr(name, "AUTH") ||
             strstr(name, "KEY")));
}

/* Has the client pass a variable on. Where it cannot, a harmless value is written out. */
static void pass(const struct client *client, json_t *entry, const char *name, const char *value)
{
    const struct user_entry *style = &client->user_entry;
    if (!is_stripped(client, name, value) ||
        json_object_get(json_object_get(entry, env_key_of(client)), name))
        return;
    if (style->variables_key)
        list_name_once(entry, style->variables_key, name);
    else if (style->reference && !style->refers_to_own_secrets)
        set_variable(client, entry, name, json_string(format(style->reference, name)));
    else if (!looks_secret(name, value))
        pin(client, entry, name, value);
}

static void pass_expansions(const struct client *client, json_t *entry,
                            const struct variable *variable)
{
    FOR_EACH(expansion, &variable->expansions)
        if (expansion->earlier)
            pass_expansions(client, entry, expansion->earlier);
        else
            pass(client, entry, text_string(expansion->name), NULL);
}

/* Those that a declared secret or a line of a .env reads. */
static void pass_sources(const struct client *client, json_t *entry, const struct inputs *inputs,
                         const struct use *use)
{
    const struct secret *secret = table_get(&inputs->secrets, text_of(use->name));
    if (secret && secret->manager == &env_manager)
        pass(client, entry, secret->address, NULL);
    else if (secret)
        FOR_EACH(name, &secret->passed_variables)
            pass(client, entry, *name, NULL);
    FOR_EACH(file, &inputs->scope) {
        const struct variable *variable = table_get(&file->by_name, text_of(use->name));
        if (variable && !secret)
            pass_expansions(client, entry, variable);
    }
}

/* A profile that lacks a token which another stores is not handed the shell's in its place. */
static bool is_stored_elsewhere(const struct offer *offer, const struct use *use)
{
    FOR_EACH(definition, &offer->definitions)
        FOR_EACH(other, &(*definition)->server.uses)
            if (other->name && strcmp(other->name, use->name) == 0 &&
                (other->origin == ORIGIN_FILE || other->origin == ORIGIN_MANAGER ||
                 other->origin == ORIGIN_UNFETCHED))
                return true;
    return false;
}

static bool names_variable(const struct use *use)
{
    return use->name && use->name[0] && use->name[strspn(use->name, ASCII_WORD)] == '\0';
}

void carry_servers_variables(const struct client *client, const struct offer *offer, json_t *entry)
{
    FOR_EACH(definition, &offer->definitions)
        FOR_EACH(use, &(*definition)->server.uses) {
            if (!names_variable(use))
                continue;
            pass_sources(client, entry, &(*definition)->context->inputs, use);
            const bool is_of_shell =
                (use->origin == ORIGIN_ENVIRONMENT || use->origin == ORIGIN_DEFAULT) &&
                !table_get(&(*definition)->context->inputs.secrets, text_of(use->name));
            if (is_of_shell && !is_stored_elsewhere(offer, use))
                pass(client, entry, use->name, NULL);
        }
}

/* A project's own programs stay out, since the entry serves every folder. */
static bool is_worth_carrying(const struct process_env *process, const char *folder)
{
    struct files files = {0};
    const char *user_home = environment_home(&process->environment);
    const char *project = checkout_around(process->directory, &files).root;
    return path_is_absolute(folder) && !is_one_of(folder, system_folders) &&
           !text_ends_with(text_of(folder), "/mcpconf/shims") &&
           (path_is_within(user_home, project) || !path_is_within(folder, project)) &&
           files_is_folder(&files, folder);
}

const char *carried_path(const struct process_env *process)
{
    const char *path = environment_setting(&process->environment, "PATH");
    string_list folders = {0};
    for (struct text rest = text_of(path ? path : ""); rest.size > 0;) {
        const char *folder = text_string(text_take_until(&rest, ':'));
        if (is_worth_carrying(process, folder))
            string_list_add(&folders, folder);
    }
    folders = string_list_unique(&folders);
    return folders.count > 0 ? join(&folders, ":") : NULL;
}

static void pin_places(const struct link_home *home, const struct client *client, json_t *entry)
{
    const struct environment *environment = &home->request->process.environment;
    pin(client, entry, "MCPCONF_HOME", home->named_home);
    pin(client, entry, "MCPCONF_MOUNT", environment_setting(environment, "MCPCONF_MOUNT"));
    pin(client, entry, "MCPCONF_PATH", home->search_path);
    for (size_t i = 0; i < COUNT_OF(xdg_folders); i++) {
        const char *in_home = xdg_folders[i].in_home;
        const char *folder = environment_folder(environment, xdg_folders[i].name, in_home);
        if (strcmp(folder, path_join(environment_home(environment), in_home)) != 0)
            pin(client, entry, xdg_folders[i].name, folder);
    }
}

/* A list of names costs nothing while they are unset, and then serves a later login too. */
static void pass_all(const struct environment *environment, const struct client *client,
                     json_t *entry, const char *const *names, bool even_unset)
{
    for (; *names; names++) {
        const char *value = environment_setting(environment, *names);
        if (value || (even_unset && client->user_entry.variables_key))
            pass(client, entry, *names, value);
    }
}

/* An editor may lack the shell's proxy, and some then pass the reference itself as the value. */
static void pin_network(const struct environment *environment, const struct client *client,
                        json_t *entry)
{
    for (const char *const *name = of_network; *name; name++) {
        const char *value = environment_setting(environment, *name);
        if (client->user_entry.has_no_workspace && is_stripped(client, *name, value) &&
            !looks_secret(*name, value))
            pin(client, entry, *name, value);
    }
}

static void pass_matching(const struct environment *environment, const struct client *client,
                          json_t *entry, const char *const *patterns)
{
    const struct table *all = &environment->values;
    for (; patterns && *patterns; patterns++)
        for (void *at = table_first(all); at; at = table_next(all, at))
            if (fnmatch(*patterns, table_key(at).data, 0) == 0)
                pass(client, entry, table_key(at).data, table_value(at));
}

void carry_surroundings(const struct link_home *home, const struct client *client,
                        const struct offer *offer, json_t *entry)
{
    const struct environment *environment = &home->request->process.environment;
    pin_places(home, client, entry);
    /* A desktop does not have what the shell's start-up file exports. */
    for (const char *const *name = of_stores; *name && client->user_entry.has_no_workspace; name++)
        pin(client, entry, *name, environment_setting(environment, *name));
    if (client->user_entry.variables_key)
        pass(client, entry, "MCPCONF_PROFILE", NULL);
    pass_all(environment, client, entry, of_login, true);
    pass_all(environment, client, entry, of_stores, false);
    pin_network(environment, client, entry);
    pass_all(environment, client, entry, of_network,
             offer->first && json_object_get(offer->first->start, "url"));
    FOR_EACH(definition, &offer->definitions)
        FOR_EACH(secret, &(*definition)->server.unfetched)
            if ((*secret)->manager)
                pass_matching(environment, client, entry, (*secret)->manager->own_variables);
}

static bool is_carried(const struct client *client, const char *name, const json_t *value)
{
    const char *reference = client->user_entry.reference;
    for (size_t i = 0; i < COUNT_OF(xdg_folders); i++)
        if (strcmp(name, xdg_folders[i].name) == 0)
            return true;
    return text_starts_with(text_of(name), "MCPCONF_") || is_one_of(name, of_login) ||
           is_one_of(name, of_stores) || is_one_of(name, of_network) ||
           (reference && text_is(json_text(value), format(reference, name)));
}

json_t *variables_not_carried(const struct client *client, json_t *entry)
{
    json_t *others = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(entry, env_key_of(client)), name, value)
        if (!is_carried(client, name, value))
            json_object_set(others, name, value);
    return json_object_size(others) > 0 ? others : NULL;
}
