#include "core/link/found.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/clients/exec_call.h"
#include "core/clients/known_clients.h"
#include "core/edit/document_edit.h"
#include "core/link/definition.h"
#include "core/resolve/layers.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

bool client_is_served(const struct client *client)
{
    return client && (client->launcher.plan || client->linked_file);
}

const char *entry_digest(const struct node *entry)
{
    const struct arena_mark mark = arena_mark();
    const char *digest = digest_of(
        text_of(json_dumps(node_to_json(entry, NULL, NULL), JSON_SORT_KEYS | JSON_ENCODE_ANY)));
    return arena_rewind_keeping(mark, digest, strlen(digest));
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

static struct text with_own_variables_escaped(struct text argument, const struct node *env)
{
    struct buffer escaped = {0};
    for (; argument.size > 0; argument = text_after(argument, 1)) {
        struct text name = argument;
        const bool is_escaped = text_ends_with(buffer_text(&escaped), "$");
        const struct node *own = !is_escaped && text_skip(&name, "${")
                                     ? node_get(env, text_string(text_take_until(&name, '}')))
                                     : NULL;
        if (own && !text_contains(own->text, "$") && !text_contains(own->text, "{env:"))
            buffer_add_char(&escaped, '$');
        buffer_add_char(&escaped, argument.data[0]);
    }
    return buffer_text(&escaped);
}

/*
 * An argument such as "Authorization:${AUTH_HEADER}" names a variable that the entry's own `env`
 * sets. No client looks there, so it reaches mcp-remote as text, and must not become our reference.
 */
static const struct node *leaving_own_variables(const struct node *entry)
{
    const struct node *args = node_get(entry, "args"), *env = node_get(entry, "env");
    if (!args || !env)
        return entry;
    struct node *escaped = map_copy(args), *copy = map_copy(entry);
    escaped->kind = NODE_LIST;
    FOR_EACH(argument, &escaped->members)
        if (text_contains(argument->value->text, "${"))
            argument->value = node_new(NODE_STRING, argument->line,
                                       with_own_variables_escaped(argument->value->text, env));
    map_put(copy, text_of("args"), escaped);
    return copy;
}

static void add_entries(struct found_file *file, const entry_list *entries, const char *folder)
{
    FOR_EACH(listed, entries) {
        struct entry *entry = *listed;
        struct found_server server = {entry, folder, .is_off = entry_is_switched_off(entry)};
        server.is_ours = exec_call_in(entry->node, &(struct exec_call){0});
        struct fault fault;
        if (!shape_normalise(entry->node, SHAPE_WHOLE, &entry->node, &fault))
            server.problem = fault.cause;
        else if (file->client)
            entry->node = leaving_own_variables(entry->node);
        *VECTOR_ADD(&file->servers) = server;
    }
}

/*
 * A project's `disabledMcpServers` switches off its own server of a name, and also the user-level
 * one in that project.
 */
static void add_projects(struct found_file *file, struct source_reader reader)
{
    const size_t user_level = file->servers.count;
    FOR_EACH_MEMBER(project, node_get(reader.source->root, file->client->projects_key)) {
        const char *folder = text_string(project->key);
        const struct node *disabled = node_get(project->value, file->client->project_disabled_key);
        for (size_t i = 0; i < user_level && disabled && path_is_absolute(folder); i++)
            if (node_lists(disabled, file->servers.items[i].entry->name))
                string_list_add(&file->servers.items[i].off_in, folder);
        reader.entries = (entry_list){0};
        reader_add_all(&reader, node_get(project->value, reader.dialect->places[0]));
        const size_t first = file->servers.count;
        add_entries(file, &reader.entries, folder);
        for (size_t i = first; i < file->servers.count; i++)
            file->servers.items[i].is_off |=
                node_lists(disabled, file->servers.items[i].entry->name);
    }
}

static struct text address_as_key(const struct node *const *node)
{
    return (struct text){(const char *)node, sizeof(const struct node *)};
}

/* Gives each wanted node below this one its path. `wanted` leads from a node to a found_server. */
static void find_paths(const struct node *node, const char *const *path, const struct table *wanted)
{
    FOR_EACH(member, &node->members) {
        if (node->kind != NODE_MAP || member->value->kind != NODE_MAP)
            continue;
        struct found_server *server = table_get(wanted, address_as_key(&member->value));
        if (!server)
            find_paths(member->value, key_path_below(path, text_string(member->key)), wanted);
        else if (!server->path)
            server->path = key_path_below(path, text_string(member->key));
    }
}

static bool holds_secret(const struct node *node, const struct place *place)
{
    for (size_t i = 0; i < node->members.count; i++)
        if (holds_secret(node->members.items[i].value, &(struct place){place, node, i}))
            return true;
    if (node->kind != NODE_STRING)
        return false;
    const struct value value = value_of_literal(node, place);
    return value_spells_secret(&value);
}

/*
 * A member that stands among the servers but is none, such as a Zed extension's settings, is never
 * moved. So the user is told if it holds a secret.
 */
static void note_secrets_beside(struct found_file *file, const struct node *servers,
                                const struct table *taken)
{
    FOR_EACH_MEMBER(member, node_is(servers, NODE_MAP) ? servers : NULL)
        if (!table_get(taken, address_as_key(&member->value)) &&
            holds_secret(node_or_empty(node_get(member->value, "settings")), NULL))
            string_list_add(&file->remarks,
                            format("line %u: the settings of \"%s\" keep a secret in plain text",
                                   member->line, text_label(member->key)));
}

static void parse(struct found_file *file, struct text content, struct files *files)
{
    if (document_parse(file->path, content, &file->root, &file->fault) < 0)
        return;
    struct source *source = arena_alloc(sizeof *source);
    *source = (struct source){file->path, file->real_path, file->root,
                              file->client ? &file->client->dialect : NULL};
    /* This workspace matches no project, so that only the user-level entries are read. */
    static const struct workspace nowhere = {"/dev/null"};
    struct findings findings = {.unlisted = 0};
    struct source_reader reader = {source, NULL, &nowhere, files, &findings};
    find_entries(&reader);
    if (reader.dialect->expands_nothing) {
        source->root = with_references_escaped(source->root);
        findings = (struct findings){.unlisted = 0};
        reader.entries = (entry_list){0};
        find_entries(&reader);
    }
    if (!file->client)
        file->client = client_of_dialect(reader.dialect);
    add_entries(file, &reader.entries, NULL);
    if (file->client && file->client->projects_key)
        add_projects(file, reader);
    struct table by_node = {0};
    for (size_t i = file->servers.count; i-- > 0;)
        table_put(&by_node, address_as_key(&file->servers.items[i].entry->written),
                  &file->servers.items[i]);
    find_paths(source->root, NAMES(NULL), &by_node);
    note_secrets_beside(file, node_at(source->root, reader.dialect->places[0]), &by_node);
    FOR_EACH(finding, &findings.listed[LEVEL_WARNING])
        if (!finding_is_of(finding, FINDING_NO_SERVERS, FINDING_EMPTY_SOURCE))
            string_list_add(&file->remarks,
                            format("line %u: %s", finding->at.line, finding->message));
}

struct saved_file client_file_open(const char *path, const struct client *client)
{
    if (!client)
        return saved_open_large(path, NULL);
    const char *const *places = client->dialect.places;
    return saved_open_large(path,
                            &(struct outline){places, client->projects_key,
                                              NAMES(places[0], client->project_disabled_key)});
}

/* Reads and parses a file. Only its condensed text stays in memory. */
static void read_condensed(struct found_file *file)
{
    const struct arena_mark mark = arena_mark();
    const struct saved_file saved = client_file_open(file->path, file->client);
    const struct text bytes = saved.bytes;
    file->fault = saved.fault.cause || saved.original.data ? saved.fault : file_fault(-ENOENT);
    if (!file->fault.cause)
        parse(file, (struct text){arena_rewind_keeping(mark, bytes.data, bytes.size), bytes.size},
              &(struct files){0});
}

struct found_file found_in_file(const char *path, const struct client *client, struct text content,
                                struct files *files)
{
    struct found_file file = {path, folder_canonical(path, files), client};
    parse(&file, content, files);
    return file;
}

struct fault client_file_wait(const char *path)
{
    const char *real = real_folder(path);
    struct stat status;
    for (unsigned tries = 0; status_of(real, STATUS_AS_LSTAT, &status) == 0 &&
                             (saves_may_be_under_way(&status) || user_file_is_being_written(real));)
        if (!saves_wait(&tries))
            break;
    return user_file_is_being_written(real) ? (struct fault){"another program is writing it",
                                                             "close that program, and try again"}
                                            : (struct fault){0};
}

void found_read(struct found_file *file)
{
    const struct found_file listed = *file;
    const struct arena_mark mark = arena_mark();
    read_condensed(file);
    if (file->root && file->root->members.count > 0 && !user_file_is_being_written(listed.path))
        return;
    arena_rewind(mark);
    *file = listed;
    file->fault = client_file_wait(file->path);
    if (!file->fault.cause)
        read_condensed(file);
}

/* Whether it is a file that `run` has made for its client, and reaches by a link into /proc. */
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

bool found_is_moved(const struct process_env *process, const struct found_file *file)
{
    const struct user_place *place = file->place;
    if (!place || !place->variable || starts_with(place->variable, "XDG_"))
        return false;
    const char *home = environment_home(&process->environment);
    return !place->folder ||
           strcmp(found_place_folder(process, place), path_from(home, place->folder)) != 0;
}

struct found_file *found_at(const found_list *found, const char *real_path)
{
    FOR_EACH(file, found)
        if (strings_equal(file->real_path, real_path))
            return file;
    return NULL;
}

static void add_located(found_list *found, const struct client *client,
                        const struct user_place *place, const char *path, struct files *files)
{
    struct file real = {path};
    const int error = files_locate(files, path, &real);
    if (error != -EDEADLK && !belongs_to_a_run(path) && !found_at(found, real.path) &&
        (place->pattern[0] || !file_leads_nowhere(error)))
        *VECTOR_ADD(found) =
            (struct found_file){path, real.path, client, place->is_backup, .place = place};
}

string_list found_place_paths(const struct process_env *process, const struct user_place *place)
{
    const char *path = found_place_folder(process, place);
    return path && place->pattern[0] ? io_glob(path, place->pattern) : string_list_of(NAMES(path));
}

found_list found_locate_for(const struct client *client, const struct process_env *process,
                            struct files *files)
{
    found_list found = {0};
    for (const struct client *const *each = clients; *each; each++)
        for (const struct user_place *place = (*each)->user_places;
             place && place->pattern && (!client || client == *each); place++) {
            const string_list paths = found_place_paths(process, place);
            FOR_EACH(path, &paths)
                add_located(&found, *each, place, *path, files);
        }
    return found;
}

string_list found_copies_of(const struct found_file *file, const struct process_env *process)
{
    string_list folders = string_list_of(NAMES(path_parent(file->path))), copies = {0};
    for (const struct user_place *place = file->client->user_places; place->pattern; place++)
        if (place->is_backup)
            string_list_add(&folders, path_parent(path_join(found_place_folder(process, place),
                                                            place->pattern)));
    const found_list known = found_locate_for(file->client, process, &(struct files){0});
    FOR_EACH(folder, &folders) {
        const string_list paths =
            io_glob(*folder, format("%s?*", text_string(path_basename(file->path))));
        FOR_EACH(path, &paths)
            if (!found_at(&known, real_folder(*path)))
                string_list_add(&copies, *path);
    }
    return string_list_unique(&copies);
}

found_list found_in_home(const struct process_env *process, struct files *files)
{
    const found_list found = found_locate_for(NULL, process, files);
    FOR_EACH(file, &found)
        if (!file->is_backup)
            found_read(file);
    return found;
}
