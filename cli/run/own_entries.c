#include "cli/run/own_entries.h"

#include "cli/places.h"
#include "core/clients/exec_call.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/found.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"

static entry_list entries_in(struct launch *launch, const char *path, struct text content)
{
    struct source *source = arena_copy(&(struct source){path}, sizeof *source);
    return document_parse(path, content, &source->root, &(struct fault){0}) == 0
               ? entries_of_source(source, launch->workspace, &launch->files)
               : (entry_list){0};
}

/* A client's file can be megabytes of other things, and then it is not worth parsing. */
static bool may_have_ours(const struct launch *launch, struct text content)
{
    const char *name;
    json_t *facts;
    json_object_foreach(launch->facts, name, facts) {
        const char *url = json_member_string(json_object_get(facts, "plain"), "url");
        if (url && text_contains(content, url))
            return true;
    }
    return text_contains(content, "mcpconf");
}

static entry_list users_entries(struct launch *launch, const struct process_env *process)
{
    entry_list all = {0};
    const found_list found = found_locate_for(launch->client, process, &launch->files);
    FOR_EACH(place, &found) {
        struct file file;
        if (place->is_backup || place->place->is_beyond_shims ||
            files_read(&launch->files, place->path, &file) < 0 ||
            !may_have_ours(launch, file.content))
            continue;
        const entry_list entries = entries_in(launch, place->path, file.content);
        FOR_EACH(entry, &entries)
            *VECTOR_ADD(&all) = *entry;
    }
    return all;
}

/* The client would put such an entry in the place of the user's, so its launcher must see ours. */
static struct table names_in_repository(struct launch *launch)
{
    struct table names = {0};
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    const string_list paths = client_project_files();
    const char *home = environment_home(launch->environment);
    FOR_EACH(folder, &folders) {
        if (is_same_folder(*folder, home))
            continue;
        FOR_EACH(name, &paths) {
            const char *path = path_join(*folder, *name);
            struct file file;
            if (files_read(&launch->files, path, &file) < 0)
                continue;
            const entry_list entries = entries_in(launch, path, file.content);
            FOR_EACH(entry, &entries)
                table_put(&names, (*entry)->name, *entry);
        }
    }
    return names;
}

static bool is_same_address(const struct entry *entry, const json_t *plain)
{
    const struct node *headers = node_get(entry->node, "headers");
    json_t *ours = json_object_get(plain, "headers");
    return plain &&
           text_equals(node_text(node_get(entry->node, "url")),
                       json_text(json_object_get(plain, "url"))) &&
           json_equal(headers ? node_to_json(headers, NULL, NULL) : json_object(),
                      ours ? ours : json_object());
}

/* Returns the name in the launch file of the server that the entry gives, or NULL. */
static const char *given_by(const struct launch *launch, const struct entry *entry,
                            const struct table *by_own_name)
{
    const char *name = text_string(entry->name);
    struct exec_call call;
    if (!exec_call_in(entry->node, &call)) {
        const json_t *plain = json_object_get(json_object_get(launch->facts, name), "plain");
        return is_same_address(entry, plain) ? name : NULL;
    }
    if (!exec_call_is_plain(&call))
        return NULL;
    const char *called = table_get(by_own_name, text_of(call.server));
    return called ? called : call.server;
}

void own_entries_leave_out(struct launch *launch, const struct process_env *process)
{
    const entry_list entries = users_entries(launch, process);
    if (entries.count == 0)
        return;
    struct table by_own_name = {0};
    const char *name;
    json_t *facts;
    json_object_foreach(launch->facts, name, facts)
        table_put(&by_own_name, json_text(json_object_get(facts, "name")), name);
    const struct table replaced = names_in_repository(launch);
    FOR_EACH(entry, &entries) {
        name = table_get(&replaced, (*entry)->name) ? NULL : given_by(launch, *entry, &by_own_name);
        if (name && json_object_del(launch_servers(launch), name) == 0)
            launch->mounted_file = NULL;
    }
}
