#include "core/link/passed_variables.h"

#include <fnmatch.h>

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/writer.h"
#include "core/config/secret_guess.h"
#include "core/link/entry_keys.h"
#include "core/secrets/declaration.h"
#include "core/state/checkout.h"
#include "core/state/link_environment.h"

static const char *const of_login[] = {"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", NULL};

static const char *const of_stores[] = {"PASSWORD_STORE_DIR", "GNUPGHOME", NULL};

static const char *const of_network[] = {
    "http_proxy",   "HTTP_PROXY",     "https_proxy",
    "HTTPS_PROXY",  "all_proxy",      "ALL_PROXY",
    "no_proxy",     "NO_PROXY",       "SSL_CERT_FILE",
    "SSL_CERT_DIR", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    NULL,
};

/* These say where the mount, the logins, the approvals and the log are. */
static const char *const of_places[] = {"MCPCONF_MOUNT", "XDG_DATA_HOME", "XDG_STATE_HOME", NULL};

/* Every PATH has these, a desktop's too. */
static const char *const system_folders[] = {
    "/usr/local/sbin", "/usr/local/bin",   "/usr/sbin", "/usr/bin", "/sbin", "/bin",
    "/usr/games",      "/usr/local/games", NULL};

static void need(json_t *needs, const char *set, const char *name)
{
    json_object_set(json_member_or_new(needs, set, json_object), name, json_true());
}

/* Adds the shell's variables that a line of a .env reads, also through earlier lines. */
static void add_expansions(json_t *needs, const struct variable *variable)
{
    FOR_EACH(expansion, &variable->expansions)
        if (expansion->earlier)
            add_expansions(needs, expansion->earlier);
        else
            need(needs, "names", text_string(expansion->name));
}

json_t *variables_of(const struct definition *definition)
{
    const struct inputs *inputs = &definition->context->inputs;
    json_t *needs = json_object();
    entry_set(needs, "remote", json_object_get(definition->start, "url") ? json_true() : NULL);
    FOR_EACH(use, &definition->server.uses) {
        if (!use->name || !use->name[0] || use->name[strspn(use->name, ASCII_WORD)])
            continue;
        const struct secret *secret = table_get(&inputs->secrets, text_of(use->name));
        if (secret && secret->manager == &env_manager)
            need(needs, "names", secret->address);
        else if (secret)
            FOR_EACH(name, &secret->passed_variables)
                need(needs, "names", *name);
        FOR_EACH(file, &inputs->scope)
            if (!secret && table_get(&file->by_name, text_of(use->name)))
                add_expansions(needs, table_get(&file->by_name, text_of(use->name)));
        if (use->origin == ORIGIN_FILE || use->origin == ORIGIN_MANAGER ||
            use->origin == ORIGIN_UNFETCHED)
            need(needs, "stored", use->name);
        else if (!secret && (use->origin == ORIGIN_ENVIRONMENT || use->origin == ORIGIN_DEFAULT))
            need(needs, "unless_stored", use->name);
    }
    FOR_EACH(secret, &definition->server.unfetched) {
        const struct manager *manager = (*secret)->manager;
        for (size_t i = 0; manager && manager->own_variables && manager->own_variables[i]; i++)
            need(needs, "patterns", manager->own_variables[i]);
    }
    return needs;
}

/* A value with an @ may be a proxy's URL with a password. */
static bool looks_secret(const char *name, const char *value)
{
    return name_is_secret(text_of(name), SUSPECT_NARROWLY) || (value && strchr(value, '@'));
}

/* Whether the client keeps the variable from a server. Gemini CLI judges by name and value. */
static bool is_stripped(const struct client *client, const char *name, const char *value)
{
    const enum passed_environment passed = client->user_entry.environment;
    return passed == PASSES_LITTLE ||
           (passed == PASSES_NO_SECRETS &&
            (!value || looks_secret(name, value) || strstr(name, "CERT") || strstr(name, "AUTH") ||
             strstr(name, "KEY")));
}

/* Has the client pass a variable on. False if it has no way to. */
static bool pass(const struct client *client, json_t *entry, const char *name, const char *value)
{
    const struct user_entry *style = &client->user_entry;
    if (!is_stripped(client, name, value) ||
        json_object_get(json_object_get(entry, env_key(client)), name))
        return true;
    if (style->variables_key)
        list_name_once(entry, style->variables_key, name);
    else if (style->reference && !style->refers_to_own_secrets)
        entry_set(json_member_or_new(entry, env_key(client), json_object), name,
                  json_string(format(style->reference, name)));
    else
        return false;
    return true;
}

void pass_servers_variables(const struct client *client, const json_t *needs, json_t *entry)
{
    FOR_EACH_JSON(name, json_object_get(needs, "names"))
        pass(client, entry, name.key, NULL);
    /* A profile that lacks a token which another stores is not handed the shell's in its place. */
    FOR_EACH_JSON(name, json_object_get(needs, "unless_stored"))
        if (!json_object_get(json_object_get(needs, "stored"), name.key))
            pass(client, entry, name.key, NULL);
}

json_t *pass_surroundings(const struct environment *environment, const struct client *client,
                          const json_t *needs, json_t *entry)
{
    json_t *values = json_object();
    const bool has_list = client->user_entry.variables_key;
    if (has_list)
        pass(client, entry, "MCPCONF_PROFILE", NULL);
    const char *const *groups[] = {of_login, of_stores, of_network};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const char *const *name = groups[i]; *name; name++) {
            const char *value = environment_setting(environment, *name);
            const bool is_harmless = value && !looks_secret(*name, value);
            /* A desktop app lacks what the shell's start-up file exports. */
            const bool may_lack = is_harmless && client->starter.folder_sign != BY_DIRECTORY &&
                                  (groups[i] == of_stores || is_stripped(client, *name, value));
            /* Listing a name does no harm while it is unset, and helps once it is set. */
            const bool is_listed = has_list && (groups[i] == of_login ||
                                                (groups[i] == of_network && says(needs, "remote")));
            const bool is_to_pass = may_lack ? groups[i] == of_login : value || is_listed;
            if (((is_to_pass && !pass(client, entry, *name, value)) || may_lack) && is_harmless)
                entry_set(values, *name, json_from_label(value));
        }
    const struct table *all = &environment->values;
    FOR_EACH_JSON(pattern, json_object_get(needs, "patterns"))
        for (void *at = table_first(all); at; at = table_next(all, at)) {
            const char *name = table_key(at).data, *value = table_value(at);
            if (fnmatch(pattern.key, name, 0) == 0 && !pass(client, entry, name, value) &&
                !looks_secret(name, value))
                entry_set(values, name, json_from_label(value));
        }
    return values;
}

json_t *users_variables(const struct client *client, json_t *entry)
{
    const char *reference = client->user_entry.reference;
    json_t *others = json_copy(json_object_get(entry, env_key(client)));
    FOR_EACH_JSON(variable, json_is_object(others) ? others : NULL) {
        const char *name = variable.key;
        if (starts_with(name, "MCPCONF_") || is_one_of(name, of_login) ||
            is_one_of(name, of_places) || is_one_of(name, of_stores) ||
            is_one_of(name, of_network) ||
            (reference && text_is(json_text(variable.value), format(reference, name))))
            json_object_del(others, name);
    }
    return json_object_size(others) > 0 ? others : NULL;
}

/*
 * Adds the folders of a PATH that a desktop's may lack, and that are still there. A project's own
 * programs stay out, since the entry serves every folder.
 */
static void add_unusual(string_list *folders, const char *path, const char *project)
{
    for (struct text rest = text_of(path ? path : ""); rest.size > 0;) {
        const char *folder = text_string(text_take_until(&rest, ':'));
        if (path_is_absolute(folder) && !is_one_of(folder, system_folders) &&
            !string_list_has(folders, folder) &&
            !text_ends_with(text_of(folder), "/mcpconf/shims") &&
            !(project && path_is_within(folder, project)) &&
            files_is_folder(&(struct files){0}, folder))
            string_list_add(folders, folder);
    }
}

struct fault keep_surroundings(const struct process_env *process, const struct client *client,
                               const json_t *needs, bool renews)
{
    const struct environment *environment = &process->environment;
    const char *config_home = profile_home_folder(process, &(struct files){0});
    json_t *values = pass_surroundings(environment, client, needs, json_object());
    for (const char *const *name = of_places; *name; name++)
        if (environment_setting(environment, *name))
            entry_set(values, *name, json_from_label(environment_setting(environment, *name)));
    json_t *kept = link_environment_load(environment, config_home, client->name);
    json_object_update(values, renews ? NULL : kept);

    const char *project = checkout_around(process->directory, &(struct files){0}).root;
    const char *earlier = json_member_string(kept, "MCPCONF_PATH");
    string_list folders = {0};
    add_unusual(&folders, renews ? NULL : earlier, NULL);
    add_unusual(&folders, environment_setting(environment, "PATH"),
                path_is_within(environment_home(environment), project) ? NULL : project);
    add_unusual(&folders, earlier, NULL);
    json_object_del(values, "MCPCONF_PATH");
    if (folders.count > 0)
        entry_set(values, "MCPCONF_PATH", json_from_label(join(&folders, ":")));
    const int error = link_environment_save(environment, config_home, client->name, values);
    if (error >= 0)
        return (struct fault){0};
    return (struct fault){format("what its entries need of this machine cannot be saved: %s",
                                 strerrordesc_np(-error)),
                          "see to ~/.local/share/mcpconf, and try again"};
}
