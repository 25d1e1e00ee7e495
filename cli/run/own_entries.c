#include "cli/run/own_entries.h"

#include "cli/places.h"
#include "core/base/path.h"
#include "core/clients/exec_call.h"
#include "core/clients/known_clients.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"

/* A client's file can be megabytes of other things, and then it is not worth parsing. */
static bool may_have_ours(const struct launch *launch, struct text content)
{
    for (void *at = table_first(&launch->written); at; at = table_next(&launch->written, at)) {
        const struct written_server *server = table_value(at);
        if (server->url && text_contains(content, json_string_value(server->url)))
            return true;
    }
    return text_contains(content, "mcpconf");
}

static void add_entries(entry_list *all, const struct launch *launch, const char *path,
                        bool is_users)
{
    struct source *source = arena_copy(&(struct source){path}, sizeof *source);
    struct files files = {0};
    struct file file;
    if (files_read(&files, path, &file) < 0 || (is_users && !may_have_ours(launch, file.content)) ||
        document_parse(path, file.content, &source->root, &(struct fault){0}) < 0)
        return;
    const entry_list entries = entries_of_source(source, launch->workspace, &files);
    FOR_EACH(entry, &entries)
        *VECTOR_ADD(all) = *entry;
}

/*
 * The names of a repository's servers. A client puts such an entry in the place of the user's own,
 * so the launcher must still see our server of that name.
 */
static struct table names_in_repository(const struct launch *launch)
{
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    const string_list paths = client_project_files();
    entry_list entries = {0};
    FOR_EACH(folder, &folders)
        if (!is_same_folder(*folder, environment_home(&launch->process->environment)))
            FOR_EACH(path, &paths)
                add_entries(&entries, launch, path_join(*folder, *path), false);
    struct table names = {0};
    FOR_EACH(entry, &entries)
        table_put(&names, (*entry)->name, *entry);
    return names;
}

static bool has_same_address(const struct entry *entry, const struct written_server *ours)
{
    const struct node *headers = node_get(entry->node, "headers");
    return ours->url &&
           text_equals(node_text(node_get(entry->node, "url")), json_text(ours->url)) &&
           json_equal(headers ? node_to_json(headers, NULL, NULL) : json_object(),
                      ours->headers ? ours->headers : json_object());
}

void own_entries_leave_out(struct launch *launch)
{
    entry_list entries = {0};
    FOR_EACH(path, &launch->user_files)
        add_entries(&entries, launch, *path, true);
    const struct table replaced =
        entries.count > 0 ? names_in_repository(launch) : (struct table){0};
    struct table given = {0}; /* the servers that the entries give, by their names in our config */
    FOR_EACH(entry, &entries) {
        const struct written_server *namesake = table_get(&launch->written, (*entry)->name);
        struct exec_call call;
        if (table_get(&replaced, (*entry)->name))
            continue;
        if (exec_call_in((*entry)->node, &call) && exec_call_is_plain(&call))
            table_put(&given, text_of(call.server), *entry);
        else if (namesake && has_same_address(*entry, namesake))
            table_put(&given, namesake->entry->name, *entry);
    }
    FOR_EACH_JSON(server, launch->servers) {
        const struct written_server *written = table_get(&launch->written, text_of(server.key));
        if (written && table_get(&given, written->entry->name)) {
            json_object_del(launch->servers, server.key);
            launch->mounted_file = NULL;
        }
    }
}
