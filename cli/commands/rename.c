/*
 * Folder rules hold for every profile, so a server's name changes in the whole home folder: in each
 * profile's entries, in the rules, in the secrets that are bound to it, and in its logins.
 */
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/logins.h"
#include "cli/query.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/client_rules.h"
#include "core/oauth/record.h"
#include "core/resolve/layers.h"
#include "core/system/io.h"

struct rename {
    struct config_edit *config;
    const char *name, *new_name;
    VECTOR(struct saved_file *) files; /* each mcpconf.yaml; the home folder's is last */
};

/* The path of the first mcpconf.yaml with an entry of that name, or NULL. */
static const char *own_file_with(const struct rename *rename, const char *name)
{
    FOR_EACH(file, &rename->files) {
        bool has_entry = node_get(node_get(edit_root(*file), "mcp_servers"), name);
        FOR_EACH_MEMBER(rule, node_get(edit_root(*file), "folders"))
            has_entry |= node_get(node_get(rule->value, "mcp_servers"), name) != NULL;
        if (has_entry)
            return (*file)->path;
    }
    return NULL;
}

/* The same for the profiles' config.yaml and mcp.json, which are not ours to edit. */
static const char *other_source_with(const struct rename *rename, const char *name)
{
    struct files *files = rename->config->result->files;
    FOR_EACH(file, &rename->files) {
        const char *path = profile_source_in(path_parent((*file)->path), files);
        const struct found_file source =
            path ? found_in_file(path, NULL, saved_open(path).bytes, files)
                 : (struct found_file){0};
        FOR_EACH(server, &source.servers)
            if (text_is(server->entry->name, name))
                return path;
    }
    return NULL;
}

/* The path of the trusted project file here, if it has an entry of that name. */
static const char *project_with(const struct rename *rename, const char *name)
{
    FOR_EACH(server, &rename->config->result->servers)
        for (const struct entry *layer = server->entry; layer; layer = layer->change)
            if (text_is(layer->name, name) && layer->source->is_project)
                return layer->source->path;
    return NULL;
}

static void check_names(const struct rename *rename)
{
    const char *foreign = other_source_with(rename, rename->name);
    if (!foreign && !own_file_with(rename, rename->name)) {
        /* This dies with a "did you mean" if there is no such server at all. */
        server_named(rename->config->result, rename->name);
        foreign = project_with(rename, rename->name);
    }
    if (foreign)
        die("\"%s\" comes from %s, which mcpconf does not edit; rename it there", rename->name,
            foreign);
    const char *taken = own_file_with(rename, rename->new_name);
    taken = taken ? taken : other_source_with(rename, rename->new_name);
    taken = taken ? taken : project_with(rename, rename->new_name);
    if (taken)
        die("%s has a server \"%s\" already", taken, rename->new_name);
}

/* Gives the entry at the path, if there is one, its present name for that client. */
static bool keep_name_at(struct saved_file *file, const char *const *path,
                         const struct client *client)
{
    const struct node *entry = edit_intended(file, path);
    const struct node *only = node_get(entry, "only");
    if (!looks_like_entry(entry) ||
        node_get(node_get(node_get(entry, "clients"), client->name), "name") ||
        (node_is(only, NODE_LIST) && !node_lists(only, text_of(client->name))))
        return false;
    edit_put(file,
             key_path_below(key_path_below(key_path_below(path, "clients"), client->name), "name"),
             json_from_label(key_path_last(path)));
    return true;
}

/*
 * Under a new name, a server would be free of the client's rules that deny its tools. This returns
 * a sentence for each client in which the old name stays.
 */
static string_list keep_names(const struct rename *rename)
{
    struct config_edit *config = rename->config;
    const char *name = rename->name;
    const struct node *rules = node_get(edit_root(config->main), "folders");
    string_list sentences = {0};
    for (const struct client *const *client = clients; *client; client++) {
        const char *path = client_rule_naming(&config->invocation->process, *client, name);
        if (!path)
            continue;
        bool is_kept = false;
        FOR_EACH(file, &rename->files)
            is_kept |= keep_name_at(*file, NAMES("mcp_servers", name), *client);
        FOR_EACH_MEMBER(rule, rules)
            is_kept |= keep_name_at(config->main,
                                    NAMES("folders", text_string(rule->key), "mcp_servers", name),
                                    *client);
        if (is_kept)
            string_list_add(
                &sentences,
                format(
                    "In %s it stays \"%s\", since %s has rules by that name; see clients.%s.name.",
                    (*client)->name, name, config_label(config, path), (*client)->name));
    }
    return sentences;
}

/* Edits and checks every file in memory. Returns the labels of those that change. */
static string_list edit_files(const struct rename *rename)
{
    const struct name_place places[] = {
        {NAMES("mcp_servers"), .is_key = true},
        {NAMES("folders", "*", "mcp_servers"), .is_key = true},
        {NAMES("folders", "*", "enable")},
        {NAMES("folders", "*", "disable")},
        {NAMES("secrets", "*", "servers")},
        {0},
    };
    string_list changed = {0};
    FOR_EACH(file, &rename->files) {
        edit_rename(*file, places, rename->name, rename->new_name);
        die_of_file((*file)->path, saved_check(*file));
        if (saved_is_changed(*file))
            string_list_add(&changed, config_label(rename->config, (*file)->path));
    }
    return changed;
}

/* A login is kept under its server's name, so it must follow a rename. */

/* The login's id under the new name, if the server in this folder is the one that it is for. */
static const char *new_id_in(const struct rename *rename, const char *folder,
                             const struct login_entry *login)
{
    struct invocation there = *rename->config->invocation;
    there.settings.value[SETTING_PROFILE] = login->profile;
    there.settings.value[SETTING_CWD] = folder;
    struct result *result = query_resolve(&there);
    const struct server *renamed = result_server(result, rename->new_name);
    if (!renamed)
        return NULL;
    const struct entry *entry = renamed->entry;
    /* The server may be switched off, and its URL may hold a secret. */
    struct server server = resolve_written(result, entry);
    const struct fetch_options fetching = fetch_options_for(result->request, MAY_PROMPT);
    result_fetch_secrets(result, &(secret_list){server.unfetched.items, server.unfetched.count},
                         &fetching);
    server = resolve_written(result, entry);
    struct login_key key = {result->inputs.profile.config_home, login->profile,
                            text_of(login->server),
                            value_text(server_value(&server, ROLE_URL), POLICY_REVEAL)};
    if (!strings_equal(login_id(&key, &there.process.environment, result->files), login->id))
        return NULL;
    key.server = text_of(rename->new_name);
    return login_id(&key, &there.process.environment, result->files);
}

/* Returns why it failed, or NULL. The old lock keeps a bridge from refreshing meanwhile. */
static const char *move_login(const struct rename *rename, const struct login_entry *login)
{
    enum { LOCK_WAIT_SECONDS = 30 };
    const struct config_edit *config = rename->config;
    /* An id is a digest of the URL too, and a folder rule may give the server another. */
    const char *id = new_id_in(rename, "/", login);
    FOR_EACH_MEMBER(rule, node_get(edit_root(config->main), "folders")) {
        const char *folder = folder_rule_path(rule->key, config->user_home);
        if (!id && path_is_absolute(folder) &&
            node_get(node_get(rule->value, "mcp_servers"), rename->new_name))
            id = new_id_in(rename, folder, login);
    }
    if (!id)
        return "it is for a URL that the server does not have now";
    const struct caller caller = caller_of(config->result, has_terminal());
    const char *folder = logins_folder(caller.environment);
    const struct login_request old_request = {folder, login->id, login->profile, login->server};
    const struct login_request new_request = {folder, id, login->profile, rename->new_name};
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

static void move_logins(const struct rename *rename)
{
    const login_list logins = logins_of_home(rename->config->result);
    FOR_EACH(login, &logins) {
        const char *failure =
            strings_equal(login->server, rename->name) ? move_login(rename, login) : NULL;
        if (failure)
            complain_and_go_on(
                format("a login of the profile %s keeps the old name: %s; run: mcpconf "
                       "logout %s --profile %s; %s",
                       login->profile, failure, path_quoted(rename->name), login->profile,
                       login_command_line(rename->new_name, login->profile)));
    }
}

static enum exit_status command_rename(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0], *new_name = invocation->arguments.items[1];
    if (!new_name[0] || strcmp(printable(new_name), new_name) != 0)
        die_of_usage("the new name must be printable UTF-8");
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    struct rename rename = {config, name, new_name};
    const char *config_home = config->result->inputs.profile.config_home;
    const string_list folders = profile_folders(config_home);
    for (size_t i = 1; i < folders.count; i++) {
        const struct saved_file file = saved_open(path_join(folders.items[i], OWN_FILE_NAME));
        const bool is_in_force = strings_equal(file.path, config->own->path);
        *VECTOR_ADD(&rename.files) = is_in_force ? config->own : arena_copy(&file, sizeof file);
    }
    *VECTOR_ADD(&rename.files) = config->main;

    /* A rename writes several files. This note lets a second run finish one that was cut short. */
    const char *note =
        format("%s/renaming-%s", config->state.folder, short_digest(config_home, 16));
    const struct text names = text_of(format("%s\n%s", name, new_name));
    if (!text_equals(saved_open(note).bytes, names))
        check_names(&rename);
    const string_list kept = keep_names(&rename), changed = edit_files(&rename);
    const struct link_home home = links_open(invocation, &config->state);
    state_save(&config->state, note, names);
    FOR_EACH(file, &rename.files)
        if (*file != config->own && *file != config->main)
            die_of_file((*file)->path, saved_write(*file));
    config_save_alone(config);
    const struct fault fault = records_note_rename(&home, name, new_name);
    if (fault.cause)
        die("a linked file is not changed, as %s; %s", fault.cause, fault.cure);
    links_refresh(invocation, &config->state);

    say("Renamed \"%s\" to \"%s\"%s%s.", name, new_name, changed.count > 0 ? " in " : "",
        join(&changed, ", "));
    FOR_EACH(sentence, &kept)
        say("%s", *sentence);
    if (project_with(&rename, name))
        say("%s still has the old name.", project_with(&rename, name));
    move_logins(&rename);
    io_remove(note);
    return STATUS_OK;
}

static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    return invocation->arguments.count > 0 || complete_servers(invocation, candidates);
}

const struct command rename_command = {
    .name = "rename",
    .run = command_rename,
    .fewest_arguments = 2,
    .most_arguments = 2,
    .complete = complete_arguments,
};
