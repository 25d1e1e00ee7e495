#include "core/import/found.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/parse/document.h"
#include "core/servers/find.h"
#include "core/servers/shape.h"
#include "core/system/io.h"

bool client_is_served(const struct client *client)
{
    return client && (client->launcher.plan || client->linked_file);
}

static const char *escape_reference(struct text text, size_t index)
{
    return text_starts_with(text_after(text, index), "${") ? "$$" : NULL;
}

/* To a client that expands nothing, ${HOME} in a script is for the shell. */
static const struct node *with_references_escaped(const struct node *node)
{
    struct node *copy = arena_copy(node, sizeof *node);
    copy->members.count = 0;
    if (node->kind == NODE_STRING)
        copy->text = text_escaped(node->text, escape_reference);
    FOR_EACH(member, &node->members)
        node_add(copy, (struct member){member->key, member->line,
                                       with_references_escaped(member->value)});
    return copy;
}

static bool find_keys(const struct node *node, const struct node *wanted, string_list *reversed)
{
    if (node->kind == NODE_MAP)
        FOR_EACH(member, &node->members)
            if (member->value == wanted || find_keys(member->value, wanted, reversed)) {
                string_list_add(reversed, text_string(member->key));
                return true;
            }
    return false;
}

static const char *const *path_to(const struct node *root, const struct node *wanted)
{
    string_list reversed = {0};
    if (!find_keys(root, wanted, &reversed))
        return NULL;
    const char **path = arena_alloc((reversed.count + 1) * sizeof *path);
    for (size_t i = 0; i < reversed.count; i++)
        path[i] = reversed.items[reversed.count - 1 - i];
    return path;
}

static void add_entries(struct found_file *file, const struct source_reader *reader,
                        const char *folder)
{
    FOR_EACH(listed, &reader->entries) {
        struct entry *entry = *listed;
        struct found_server server = {entry, folder, entry_is_switched_off(entry),
                                      path_to(reader->source->root, entry->written)};
        struct fault fault;
        if (!shape_normalise(entry->node, SHAPE_WHOLE, &entry->node, &fault))
            server.problem = fault.cause;
        *VECTOR_ADD(&file->servers) = server;
    }
}

static struct source_reader read_source(const struct source *source, struct files *files)
{
    /* This workspace matches no project, so that only the user-level entries are read. */
    static const struct workspace nowhere = {"/dev/null"};
    struct source_reader reader = {.source = source,
                                   .workspace = &nowhere,
                                   .files = files,
                                   .findings = arena_alloc(sizeof(struct findings))};
    find_entries(&reader);
    return reader;
}

void found_add_source(struct found_file *file, const struct source *source, struct files *files)
{
    const struct source_reader reader = read_source(source, files);
    add_entries(file, &reader, NULL);
}

static void add_projects(struct found_file *file, struct source_reader reader)
{
    FOR_EACH_MEMBER(project, node_get(reader.source->root, file->client->projects_key)) {
        reader.entries = (entry_list){0};
        reader_add_all(&reader, node_get(project->value, reader.dialect->places[0]));
        FOR_EACH(entry, &reader.entries)
            (*entry)->is_off = node_lists(
                node_get(project->value, file->client->project_disabled_key), (*entry)->name);
        add_entries(file, &reader, text_string(project->key));
    }
}

static void add_servers(struct found_file *file, struct files *files)
{
    struct source *source =
        arena_copy(&(struct source){file->path, file->real_path, file->root}, sizeof *source);
    struct source_reader reader = read_source(source, files);
    if (reader.dialect->expands_nothing) {
        source->root = with_references_escaped(source->root);
        reader = read_source(source, files);
    }
    if (!file->client)
        file->client = client_of_dialect(reader.dialect);
    add_entries(file, &reader, NULL);
    if (file->client && file->client->projects_key && reader.dialect->places)
        add_projects(file, reader);
    FOR_EACH(finding, &reader.findings->listed[LEVEL_WARNING])
        if (strcmp(finding->code, "no-servers") != 0)
            string_list_add(&file->remarks,
                            format("line %u: %s", finding->at.line, finding->message));
}

struct found_file found_in_file(const char *path, const struct client *client, struct text content,
                                struct files *files)
{
    struct file read = {path, .content = content};
    const int error = content.data ? 0 : files_read(files, path, &read);
    struct found_file file = {path, read.path, client, .content = read.content};
    if (error < 0)
        file.fault = file_fault(error);
    else if (document_parse(path, read.content, &file.root, &file.fault) == 0)
        add_servers(&file, files);
    return file;
}

static void add_place(found_list *found, const struct client *client, const char *path,
                      bool is_backup, struct files *files)
{
    struct file located = {path};
    if (files_locate(files, path, &located) == -EDEADLK)
        return;
    FOR_EACH(earlier, found)
        if (strcmp(earlier->real_path, located.path) == 0)
            return;
    struct found_file file = found_in_file(path, client, (struct text){0}, files);
    file.is_backup = is_backup;
    *VECTOR_ADD(found) = file;
}

found_list found_in_home(const struct process_env *process, struct files *files)
{
    found_list found = {0};
    const struct environment *environment = &process->environment;
    for (const struct client *const *client = clients; *client; client++)
        for (const struct user_place *place = (*client)->user_places; place && place->pattern;
             place++) {
            const char *named =
                place->variable ? environment_setting(environment, place->variable) : NULL;
            const char *folder =
                path_from(process->directory,
                          named ? named : path_from(environment_home(environment), place->folder));
            const string_list paths = io_glob(folder, place->pattern);
            FOR_EACH(path, &paths)
                add_place(&found, *client, *path, place->is_backup, files);
        }
    return found;
}
