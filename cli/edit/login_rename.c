#include "cli/edit/login_rename.h"

#include "cli/logins.h"
#include "cli/supply.h"
#include "core/base/path.h"
#include "core/resolve/shape.h"
#include "core/oauth/record.h"

enum { LOCK_WAIT_SECONDS = 30 };

/* Even for a server that is switched off. No data if it has none. */
static struct text url_of(const struct invocation *invocation, struct result *result,
                          const struct entry *written)
{
    struct entry entry = *written;
    entry.change = NULL;
    if (!shape_normalise(entry.node, SHAPE_WHOLE, &entry.node, &(struct fault){0}))
        return (struct text){0};
    struct server server = resolve_alone(result, &entry);
    const struct fetch_options fetching =
        fetch_options_for(invocation, result->request->state, MAY_PROMPT);
    result_fetch_secrets(result, &(secret_list){server.unfetched.items, server.unfetched.count},
                         &fetching);
    server = resolve_alone(result, &entry);
    return value_text(server_value(&server, ROLE_URL), POLICY_REVEAL);
}

/* The login's id under the new name, if the server in this folder is the one that it is for. */
static const char *new_id_in(const struct config_edit *config, const char *folder,
                             const struct login_entry *login, const char *new_name)
{
    struct invocation there = *config->invocation;
    there.settings.value[SETTING_PROFILE] = login->profile;
    there.settings.value[SETTING_CWD] = folder;
    struct result *result = query_resolve(&there);
    const struct entry *entry = NULL;
    for (size_t i = 0; result && i < result->servers.count; i++)
        if (text_is(result->servers.items[i].entry->name, new_name))
            entry = result->servers.items[i].entry;
    if (!entry)
        return NULL;
    struct login_key key = {result->inputs.profile.config_home, login->profile,
                            text_of(login->server), url_of(&there, result, entry)};
    if (!key.url.data || strcmp(login_id(&key, result->files), login->id) != 0)
        return NULL;
    key.server = text_of(new_name);
    return login_id(&key, result->files);
}

/* An id is a digest of the URL too, and a folder rule may give the server another. */
static const char *new_id_of(const struct config_edit *config, const struct login_entry *login,
                             const char *new_name)
{
    const char *id = new_id_in(config, "/", login, new_name);
    FOR_EACH_MEMBER(rule, node_get(edit_root(config->main), "folders")) {
        const char *folder = folder_rule_path(rule->key, config->user_home);
        if (!id && path_is_absolute(folder) &&
            node_get(node_get(rule->value, "mcp_servers"), new_name))
            id = new_id_in(config, folder, login, new_name);
    }
    return id;
}

/* Returns why it failed, or NULL. The old lock keeps a bridge from refreshing meanwhile. */
static const char *move_login(const struct config_edit *config, const struct login_entry *login,
                              const char *new_name)
{
    const struct caller caller = caller_of(config->result, has_terminal());
    const char *folder = logins_folder(caller.environment);
    const struct login_request old_request = {folder, login->id, login->profile, login->server};
    const struct login_request new_request = {folder, new_id_of(config, login, new_name),
                                              login->profile, new_name};
    if (!new_request.id)
        return "it is for a URL that the server does not have now";
    struct locked_login old, new;
    struct login_record record;
    const char *failure = record_lock(&old_request, &caller, LOCK_WAIT_SECONDS, &old);
    if (failure || !old.exists)
        return failure;
    if ((failure = record_load(&old, &record)) ||
        (failure = record_lock(&new_request, &caller, LOCK_WAIT_SECONDS, &new)) ||
        (failure = record_create(&new, old.entry.store, &record)))
        return failure;
    return record_remove(&old);
}

enum exit_status logins_rename(const struct config_edit *config, const char *name,
                               const char *new_name)
{
    enum exit_status status = STATUS_OK;
    const login_list logins = logins_of_home(config->result);
    FOR_EACH(login, &logins) {
        if (strcmp(login->server, name) != 0)
            continue;
        const char *failure = move_login(config, login, new_name);
        if (failure)
            status = complain("a login of the profile %s keeps the old name: %s; run: mcpconf "
                              "logout %s --profile %s; %s",
                              login->profile, failure, path_quoted(name), login->profile,
                              login_command_line(new_name, login->profile));
    }
    return status;
}
