#include "core/link/outside.h"

#include "core/base/path.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"
#include "core/link/linked_file.h"
#include "core/state/checkout.h"
#include "core/system/child.h"

/* One client's files, as seen from one folder. */
struct survey {
    const struct client *client;
    const char *folder;
    const char *project; /* the folder under which a client keeps that one's own entries */
    struct table linked; /* the names of its user-level entries that call `exec` */
    struct table placed; /* the names of its entries for the project, which beat the repository's */
    outside_list *found;
};

static void add(const struct survey *survey, const struct found_file *file,
                const struct found_server *server, enum outside_kind kind)
{
    if (!server->is_ours && !server->is_off && !string_list_has(&server->off_in, survey->project))
        *VECTOR_ADD(survey->found) = (struct outside_server){survey->client, server->entry->label,
                                                             file->path, kind, !server->problem};
}

static void add_users(struct survey *survey, struct found_file file)
{
    found_read(&file);
    if (file.fault.cause)
        *VECTOR_ADD(survey->found) =
            (struct outside_server){survey->client, NULL, file.path, OUTSIDE_UNREADABLE};
    FOR_EACH(server, &file.servers) {
        if (server->folder && strcmp(server->folder, survey->project) != 0)
            continue;
        if (server->folder || server->is_ours)
            table_put(server->folder ? &survey->placed : &survey->linked, server->entry->name,
                      server);
        if (!server->problem)
            add(survey, &file, server, OUTSIDE_OWN);
    }
}

static void add_file(found_list *found, const struct client *client, const char *path)
{
    struct files files = {0};
    struct file read;
    if (files_read(&files, path, &read) == 0)
        *VECTOR_ADD(found) = found_in_file(path, client, read.content, &files);
}

/* The project files that the client reads in the folder `start`, with the nearest first. */
static found_list repository_files(const struct client *client, const char *start,
                                   const struct process_env *process)
{
    struct files files = {0};
    const char *user_home = folder_canonical(environment_home(&process->environment), &files);
    const char *top = client->reads_past_git_root ? "/" : checkout_around(start, &files).root;
    found_list found = {0};
    for (const char *folder = start;; folder = path_parent(folder)) {
        for (const char *const *name = client->project_files; name && *name; name++)
            if (!client_keeps_user_file(path_join(folder, *name), user_home))
                add_file(&found, client, path_join(folder, *name));
        if (strcmp(folder, top) == 0)
            return found;
    }
}

struct table merged_entries(const struct client *client, const char *folder,
                            const struct process_env *process)
{
    struct table by_name = {0};
    const found_list files =
        client->merges_entries ? repository_files(client, folder, process) : (found_list){0};
    FOR_EACH(file, &files)
        FOR_EACH(server, &file->servers)
            if (!server->is_ours && !table_get(&by_name, server->entry->name))
                table_put(&by_name, server->entry->name, server);
    return by_name;
}

const char *variable_of_repository(const struct result *result, const struct client *client,
                                   const struct server *server)
{
    const struct value *env = server_value(server, ROLE_ENV);
    if (!env || !client->merges_entries)
        return NULL;
    const struct process_env *process = &result->request->process;
    const struct table merged = merged_entries(
        client, folder_canonical(result->inputs.workspace.path, result->files), process);
    const struct text name = audience_of(server->entry, client).name;
    const struct found_server *theirs =
        table_get(&merged, name.size > 0 ? name : server->entry->name);
    /* An entry with its own command or URL replaces our call, and so has not started us. */
    if (!theirs || !theirs->problem)
        return NULL;
    for (const struct entry *layer = server->entry; layer; layer = layer->change)
        if (strcmp(layer->source->path, theirs->entry->source->path) == 0)
            return NULL;
    FOR_EACH_MEMBER(variable, node_get(theirs->entry->node, key_name(&client->dialect, ROLE_ENV))) {
        const char *key = text_string(variable->key);
        const char *given = environment_setting(&process->environment, key);
        if (given && value_get(env, key) &&
            !text_is(value_text(value_get(env, key), POLICY_REVEAL), given))
            return key;
    }
    return NULL;
}

static void add_repository(const struct survey *survey, const struct process_env *process)
{
    const found_list files = repository_files(survey->client, survey->folder, process);
    FOR_EACH(file, &files)
        FOR_EACH(server, &file->servers)
            if (survey->client->merges_entries && table_get(&survey->linked, server->entry->name))
                add(survey, file, server, OUTSIDE_CLASH);
            else if (!server->problem && !table_get(&survey->placed, server->entry->name))
                add(survey, file, server, OUTSIDE_REPOSITORY);
}

plugin_server_list plugin_servers(const struct client *client, const struct process_env *process,
                                  const char *project)
{
    plugin_server_list servers = {0};
    const plugin_list plugins =
        client->plugin_files ? client->plugin_files(process, project) : (plugin_list){0};
    FOR_EACH(plugin, &plugins) {
        /* The file itself tells its format, which need not be that of the client's config. */
        found_list files = {0};
        add_file(&files, NULL, plugin->path);
        FOR_EACH(file, &files)
            FOR_EACH(server, &file->servers) {
                const char *name = text_string(server->entry->name);
                if (!server->problem && !json_is_false(json_object_get(
                                            json_object_get(plugin->settings, name), "enabled")))
                    *VECTOR_ADD(&servers) =
                        (struct plugin_server){format("%s%s", plugin->prefix, name), file, server};
            }
    }
    return servers;
}

outside_list outside_servers(const struct result *result)
{
    const struct process_env *process = &result->request->process;
    const struct link_home home = {result->request, process,
                                   .located = found_locate_for(NULL, process, result->files)};
    const char *folder = folder_canonical(result->inputs.workspace.path, result->files);
    const struct checkout checkout = checkout_around(folder, result->files);
    outside_list found = {0};
    for (const struct client *const *client = clients; *client; client++) {
        /* Hermes's folder is no sign of Hermes, since it may be only mcpconf's home folder. */
        if (!client_is_installed(&home, *client) ||
            ((*client)->is_default_source && !program_find((*client)->name)))
            continue;
        struct survey survey = {*client, folder, checkout_project(checkout), .found = &found};
        FOR_EACH(file, &home.located)
            if (file->client == *client && !file->is_backup)
                add_users(&survey, *file);
        add_repository(&survey, process);
        const plugin_server_list plugins = plugin_servers(*client, process, survey.project);
        FOR_EACH(plugin, &plugins)
            if (!table_get(&survey.linked, text_of(plugin->name)))
                add(&survey, plugin->file, plugin->server, OUTSIDE_PLUGIN);
    }
    return found;
}
