#include "core/link/found.h"

#include <errno.h>

#include "core/clients/exec_call.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/parse/document.h"
#include "core/resolve/entry_search.h"
#include "core/resolve/shape.h"
#include "core/system/io.h"
#include "core/system/status.h"

bool client_is_served(const struct client *client)
{
    return client && (client->launcher.plan || client->linked_file);
}

bool found_is_changed(const struct found_server *server)
{
    return server->own_name && !server->stays_because && !server->needs_no_bridge;
}

size_t found_count_changed(const struct found_file *file)
{
    size_t count = 0;
    FOR_EACH(server, &file->servers)
        count += found_is_changed(server);
    return count;
}

static bool ends_with_any(const char *path, const char *const *endings)
{
    for (; endings && *endings; endings++)
        if (text_ends_with(text_of(path), *endings))
            return true;
    return false;
}

bool found_is_project_file(const struct found_file *file)
{
    return file->client && ends_with_any(file->path, file->client->project_files);
}

bool found_is_clients_file(const struct found_file *file)
{
    return found_is_project_file(file) ||
           (file->client && ends_with_any(file->path, file->client->dialect.file_names));
}

static const char *key_of(const char *folder, struct text name)
{
    return json_line(json_pack("[oo]", json_from_label(folder), json_from_text(name)));
}

const char *found_key(const struct found_server *server)
{
    return key_of(server->folder, server->entry->name);
}

const char *found_digest(const struct found_server *server)
{
    const json_t *written = node_to_json(server->entry->written, NULL, NULL);
    return digest_of(text_of(json_dumps(written, JSON_SORT_KEYS | JSON_ENCODE_ANY)));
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

static struct text address_as_key(const struct node *const *node)
{
    return (struct text){(const char *)node, sizeof(const struct node *)};
}

/* Gives each wanted node below this one its path. `wanted` leads from a node to a found_server. */
static void find_paths(const struct node *node, const struct table *wanted, const char **path,
                       size_t depth)
{
    FOR_EACH(member, &node->members) {
        if (node->kind != NODE_MAP || member->value->kind != NODE_MAP)
            continue;
        path[depth] = text_string(member->key);
        path[depth + 1] = NULL;
        struct found_server *server = table_get(wanted, address_as_key(&member->value));
        if (server && !server->path)
            server->path = arena_copy((const void *)path, (depth + 2) * sizeof *path);
        if (!server)
            find_paths(member->value, wanted, path, depth + 1);
    }
}

static void add_paths(struct found_file *file, const struct node *root)
{
    struct table wanted = {0};
    for (size_t i = file->servers.count; i-- > 0;)
        table_put(&wanted, address_as_key(&file->servers.items[i].entry->written),
                  &file->servers.items[i]);
    find_paths(root, &wanted, (const char * [LIMIT_DEPTH + 2]){NULL}, 0);
}

static void add_entries(struct found_file *file, const struct source_reader *reader,
                        const char *folder)
{
    FOR_EACH(listed, &reader->entries) {
        struct entry *entry = *listed;
        struct found_server server = {entry, folder, .is_off = entry_is_switched_off(entry)};
        server.is_ours = exec_call_in(entry->node, &(struct exec_call){0});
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
        add_entries(file, &reader, text_string(project->key));
    }
}

/* A project's list switches off its own server of a name, and also the user's. */
static void add_switches(struct found_file *file)
{
    struct table by_key = {0};
    FOR_EACH(server, &file->servers)
        table_put(&by_key, text_of(found_key(server)), server);
    FOR_EACH_MEMBER(project, node_get(file->root, file->client->projects_key))
        FOR_EACH_MEMBER(item, node_get(project->value, file->client->project_disabled_key)) {
            const char *folder = text_string(project->key);
            const struct text name = node_text(item->value);
            struct found_server *own = table_get(&by_key, text_of(key_of(folder, name)));
            struct found_server *shared = table_get(&by_key, text_of(key_of(NULL, name)));
            if (own)
                own->is_off = true;
            if (shared)
                string_list_add(&shared->off_in, folder);
        }
}

void found_add_servers(struct found_file *file, struct files *files)
{
    struct source *source =
        arena_copy(&(struct source){file->path, file->real_path, file->root}, sizeof *source);
    source->dialect = file->client ? &file->client->dialect : NULL;
    struct source_reader reader = read_source(source, files);
    if (reader.dialect->expands_nothing) {
        source->root = with_references_escaped(source->root);
        reader = read_source(source, files);
    }
    if (!file->client)
        file->client = client_of_dialect(reader.dialect);
    add_entries(file, &reader, NULL);
    if (file->client && file->client->projects_key && reader.dialect->places) {
        add_projects(file, reader);
        add_switches(file);
    }
    add_paths(file, source->root);
    FOR_EACH(finding, &reader.findings->listed[LEVEL_WARNING])
        if (strcmp(finding->code, "no-servers") != 0)
            string_list_add(&file->remarks,
                            format("line %u: %s", finding->at.line, finding->message));
}

const struct outline *found_outline(const struct client *client)
{
    if (!client || !client->projects_key)
        return NULL;
    const char *const needed[] = {client->dialect.places[0], client->project_disabled_key, NULL};
    return arena_copy(
        &(struct outline){client->projects_key, arena_copy((const void *)needed, sizeof needed)},
        sizeof(struct outline));
}

struct found_file found_in_file(const char *path, const struct client *client, struct text content,
                                struct files *files)
{
    struct file read = {path, .content = content};
    const int error = content.data ? 0 : files_read(files, path, &read);
    struct found_file file = {path, read.path, client};
    if (error < 0)
        file.fault = file_fault(error);
    else if (document_parse_outline(path, read.content, found_outline(client), &file.root,
                                    &file.fault) == 0)
        found_add_servers(&file, files);
    return file;
}

/* An editor empties a file before it writes it. */
static bool is_being_saved(const struct found_file *file)
{
    const bool is_whole = file->root && file->root->members.count > 0;
    struct stat status;
    return !is_whole && status_of(file->real_path, STATUS_AS_LSTAT, &status) == 0 &&
           (status.st_size == 0 || file->fault.cause) && saves_may_be_under_way(&status);
}

static struct found_file as_it_is_now(const struct found_file *listed)
{
    struct found_file file =
        found_in_file(listed->path, listed->client, (struct text){0}, &(struct files){0});
    file.real_path = listed->real_path;
    file.place = listed->place;
    return file;
}

void found_read(struct found_file *file)
{
    if (file->is_backup)
        return;
    const struct found_file listed = *file;
    const struct arena_mark mark = arena_mark();
    for (unsigned tries = 0;; arena_rewind(mark)) {
        *file = as_it_is_now(&listed);
        if (!is_being_saved(file) || !saves_wait(&tries))
            return;
    }
}

/* `run` hands a client its files by links that lead into /proc. */
static bool belongs_to_a_run(const char *path)
{
    enum { MOST_LINKS = 2 };
    for (int links = 0; links < MOST_LINKS && !path_is_within(path, "/proc"); links++)
        io_read_link(path, &path);
    return path_is_within(path, "/proc");
}

const char *found_place_folder(const struct process_env *process, const struct user_place *place)
{
    const struct environment *environment = &process->environment;
    const char *named = place->variable ? environment_setting(environment, place->variable) : NULL;
    if (!named && !place->folder)
        return NULL;
    return path_from(process->directory,
                     named ? named : path_from(environment_home(environment), place->folder));
}

static string_list paths_at(const struct user_place *place, const struct process_env *process)
{
    const char *path = found_place_folder(process, place);
    if (!path)
        return (string_list){0};
    return place->pattern[0] ? io_glob(path, place->pattern) : string_list_of(NAMES(path));
}

static void add_located(found_list *found, struct found_file file, struct files *files)
{
    struct file located = {file.path};
    const int error = files_locate(files, file.path, &located);
    if (error == -EDEADLK || belongs_to_a_run(file.path) ||
        (file_is_absent(error) && !file.place->pattern[0]))
        return;
    file.real_path = located.path;
    FOR_EACH(earlier, found)
        if (strcmp(earlier->real_path, file.real_path) == 0)
            return;
    *VECTOR_ADD(found) = file;
}

static void locate(found_list *found, const struct client *client,
                   const struct process_env *process, struct files *files)
{
    for (const struct user_place *place = client->user_places; place && place->pattern; place++) {
        const string_list paths = paths_at(place, process);
        FOR_EACH(path, &paths)
            add_located(found,
                        (struct found_file){*path, .client = client, .is_backup = place->is_backup,
                                            .place = place},
                        files);
    }
}

found_list found_locate(const struct process_env *process, struct files *files)
{
    found_list found = {0};
    for (const struct client *const *client = clients; *client; client++)
        locate(&found, *client, process, files);
    return found;
}

found_list found_locate_for(const struct client *client, const struct process_env *process,
                            struct files *files)
{
    found_list found = {0};
    locate(&found, client, process, files);
    return found;
}

found_list found_in_home(const struct process_env *process, struct files *files)
{
    const found_list found = found_locate(process, files);
    FOR_EACH(file, &found)
        found_read(file);
    return found;
}
