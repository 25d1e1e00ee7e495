#include "core/link/linked_file.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/edit/draft.h"
#include "core/system/user_file.h"

/* `eject` parses the file once for each. Past this, an entry comes back in a layout of ours. */
enum { MOST_PASSES = 16 };

static const char *const *path_with(const char *const *path, const char *key)
{
    string_list keys = string_list_of(path);
    string_list_add(&keys, key);
    string_list_add(&keys, NULL);
    return keys.items;
}

const char *const *path_with_last(const char *const *path, const char *key)
{
    string_list keys = string_list_of(path);
    keys.items[keys.count - 1] = key;
    string_list_add(&keys, NULL);
    return keys.items;
}

const char *path_last(const char *const *path)
{
    return path[1] ? path_last(path + 1) : *path;
}

static struct text path_key(const char *const *path)
{
    const string_list keys = string_list_of(path);
    return text_of(json_line(json_from_strings(&keys)));
}

static const char *const *path_of_place(const char *place)
{
    string_list keys = {0};
    for (struct text rest = text_of(place); rest.size > 0;)
        string_list_add(&keys, text_string(text_take_until(&rest, '/')));
    string_list_add(&keys, NULL);
    return keys.items;
}

/* The home folder of a process that has none of the variables that move it. */
static const char *usual_home_of(struct process_env process)
{
    process.environment = (struct environment){{json_copy(process.environment.values.object)}};
    for (const char *const *name = NAMES("MCPCONF_HOME", "HERMES_HOME", "XDG_CONFIG_HOME"); *name;
         name++)
        environment_set(&process.environment, *name, "");
    return profile_home_folder(&process, &(struct files){0});
}

static const char *canonical(const char *path)
{
    return folder_canonical(path, &(struct files){0});
}

static struct link_record *record_of(const struct link_home *home, const char *path)
{
    FOR_EACH(record, &home->records)
        if (!(*record)->fault.cause && strcmp((*record)->file, path) == 0)
            return *record;
    return NULL;
}

static void locate_recorded(struct link_home *home, const struct link_record *record)
{
    const struct client *client = record->fault.cause ? NULL : client_named(record->client);
    FOR_EACH(file, &home->located)
        if (client && strcmp(file->path, record->file) == 0)
            return;
    if (client)
        *VECTOR_ADD(&home->located) =
            (struct found_file){record->file, canonical(record->file), client, record->is_backup};
}

void link_home_reload(struct link_home *home)
{
    home->records =
        records_load(records_folder(&home->request->process.environment), home->config_home);
    FOR_EACH(record, &home->records)
        locate_recorded(home, *record);
}

struct link_home link_home_open(const struct request *request, const char *program)
{
    const char *config_home = profile_home_folder(&request->process, &(struct files){0});
    const char *usual = usual_home_of(request->process);
    struct link_home home = {request,
                             program,
                             canonical(config_home),
                             strcmp(config_home, usual) != 0 ? config_home : NULL,
                             canonical(usual),
                             .located = found_locate(&request->process, &(struct files){0})};
    link_home_reload(&home);
    return home;
}

bool link_home_has_touched(const struct link_home *home, const struct found_file *file)
{
    return record_of(home, file->path) || link_home_may_have_linked(home, file);
}

bool link_home_may_have_linked(const struct link_home *home, const struct found_file *file)
{
    const struct link_record *record = record_of(home, file->path);
    if (record && (record->is_linked || record->unfinished))
        return true;
    const struct arena_mark mark = arena_mark();
    const bool has_call = !file->is_backup && text_contains(saved_open(file->path).bytes, "--for");
    arena_rewind(mark);
    return has_call;
}

/* The maps and lists in which the file has servers. */
static path_list containers_of(const struct client *client, const struct node *root)
{
    path_list paths = {0};
    for (const char *const *place = client->dialect.places; *place; place++)
        if (node_is_container(node_at(root, *place)))
            *VECTOR_ADD(&paths) = path_of_place(*place);
    const char *place = client->dialect.places[0];
    FOR_EACH_MEMBER(project, client->projects_key ? node_get(root, client->projects_key) : NULL)
        if (node_or_empty(node_get(project->value, place))->members.count > 0)
            *VECTOR_ADD(&paths) =
                path_with(NAMES(client->projects_key, text_string(project->key)), place);
    return paths;
}

/* Gives back all memory since the mark, but for the first digits of the text's digest. */
static const char *digest_and_rewind(const char *text, int digits, struct arena_mark mark)
{
    char digest[SHA256_DIGITS + 1];
    memcpy(digest, digest_of(text_of(text)), sizeof digest);
    arena_rewind(mark);
    return format("%.*s", digits, digest);
}

static const char *digest_of_record(const struct link_record *record)
{
    const struct arena_mark mark = arena_mark();
    return digest_and_rewind(record_text(record), SHA256_DIGITS, mark);
}

/* It is short, since the entries may hold a password that could be guessed from it. */
static const char *mark_of_entries(const struct client *client, struct saved_file *file)
{
    const struct node *root = node_or_empty(edit_root(file));
    const struct arena_mark mark = arena_mark();
    const path_list containers = containers_of(client, root);
    struct draft *index = draft_of(root);
    json_t *all = json_array();
    FOR_EACH(path, &containers)
        json_array_append(all, node_to_json(draft_at(index, *path)->value, NULL, NULL));
    if (containers.count == 0)
        json_array_append(all, json_integer((json_int_t)file->plain.size));
    return digest_and_rewind(json_dumps(all, JSON_SORT_KEYS), 6, mark);
}

/* A client may have saved the file since the kill, so its entries tell, and not its bytes. */
static struct link_record *settled(struct link_record *record, const struct client *client,
                                   struct saved_file *file)
{
    const struct link_record *next = record->unfinished;
    const bool was_written =
        next &&
        (!next->mark_before || strcmp(next->mark_before, mark_of_entries(client, file)) != 0);
    return was_written ? record->unfinished : record;
}

void link_home_recover(struct link_home *home)
{
    FOR_EACH(listed, &home->records) {
        struct link_record *record = *listed;
        const struct client *client = record->unfinished ? client_named(record->client) : NULL;
        if (!client || user_file_repair(record->file) < 0)
            continue;
        struct saved_file file = saved_open(record->file);
        if (!edit_root(&file))
            continue;
        *listed = settled(record, client, &file);
        if (*listed == record)
            record_abandon(record);
        else
            record_commit(*listed);
        record->unfinished = NULL;
    }
}

static bool keeps_any(struct text comment)
{
    (void)comment;
    return true;
}

struct recorded_entry *client_config_recorded(const struct client_config *config,
                                              const char *const *path)
{
    struct recorded_entry *entry = table_get(&config->by_path, path_key(path));
    return entry && entry->state != ENTRY_IS_FORGOTTEN ? entry : NULL;
}

struct recorded_entry *client_config_record(struct client_config *config, const char *const *path,
                                            const char *server)
{
    struct recorded_entry *former = client_config_recorded(config, path);
    if (former)
        former->state = ENTRY_IS_FORGOTTEN;
    struct recorded_entry *entry =
        arena_copy(&(struct recorded_entry){path, server}, sizeof *entry);
    *VECTOR_ADD(&config->record->entries) = entry;
    table_put(&config->by_path, path_key(path), entry);
    return entry;
}

static void copy_record(struct client_config *config, const struct link_record *record)
{
    config->record = arena_copy(record, sizeof *record);
    config->record->entries.count = 0;
    config->record->undo = json_copy(record->undo);
    config->record->left_out.object = json_copy(record->left_out.object);
    FOR_EACH(entry, &record->entries)
        *client_config_record(config, (*entry)->path, (*entry)->server) = **entry;
    config->record_before = digest_of_record(config->record);
}

const char *env_key_of(const struct client *client)
{
    return client->user_entry.env_key ? client->user_entry.env_key : "env";
}

bool client_config_call(struct client_config *config, const char *const *path,
                        struct exec_call *call)
{
    const struct node *entry = edit_intended(&config->file, path);
    if (!entry || !exec_call_in(entry, call) || !call->client)
        return false;
    const struct node *env = node_get(entry, env_key_of(config->client));
    const struct text named = node_text(node_get(env, "MCPCONF_HOME"));
    const struct link_home *home = config->home;
    if (home->named_home && text_is(named, home->named_home))
        return true;
    return strcmp(named.size > 0 ? canonical(text_string(named)) : home->usual_home,
                  home->config_home) == 0;
}

static void adopt(struct client_config *config, const char *const *path)
{
    struct exec_call call;
    const struct recorded_entry *known = client_config_recorded(config, path);
    if ((known && known->state == ENTRY_CALLS_EXEC) || !client_config_call(config, path, &call))
        return;
    struct recorded_entry *entry = client_config_record(config, path, call.server);
    if (known) {
        *entry = *known;
        entry->state = ENTRY_CALLS_EXEC;
        return;
    }
    entry->origin = FROM_LATER;
    if (config->client->projects_key && strcmp(path[0], config->client->projects_key) == 0)
        entry->folder = path_is_absolute(path[1]) ? canonical(path[1]) : path[1];
    if (!config->record->is_linked)
        config->record->profile = call.profile;
    config->record->is_linked = true;
}

static void adopt_all(struct client_config *config)
{
    const path_list containers = containers_of(config->client, edit_root(&config->file));
    FOR_EACH(path, &containers) {
        const struct node *container = edit_intended(&config->file, *path);
        FOR_EACH(member, &container->members)
            if (member->value->kind == NODE_MAP && draft_key(container, member).data)
                adopt(config, path_with(*path, text_string(draft_key(container, member))));
    }
}

struct client_config *client_config_open(const struct link_home *home,
                                         const struct found_file *file)
{
    struct client_config *config = arena_alloc(sizeof *config);
    *config = (struct client_config){home, file->client, file->place, saved_open(file->path)};
    config->file.outline = found_outline(file->client);
    config->file.keeps_comment = keeps_any;
    config->mark_before = mark_of_entries(file->client, &config->file);
    struct link_record *record = record_of(home, file->path);
    if (!record)
        record = record_new(records_folder(&home->request->process.environment), home->config_home,
                            file->client->name, file->path);
    copy_record(config, settled(record, file->client, &config->file));
    config->record->is_backup = file->is_backup;
    const struct node *root = edit_root(&config->file);
    if (root && root->kind != NODE_MAP && root->kind != NODE_NULL)
        config->file.fault = (struct fault){"it holds no settings", "correct it, or remove it", 1};
    if (!config->file.fault.cause && !file->is_backup)
        adopt_all(config);
    return config;
}

json_t *client_config_entry(struct client_config *config, const char *const *path)
{
    const struct node *entry = edit_intended(&config->file, path);
    return node_is(entry, NODE_MAP) ? node_to_json(entry, NULL, NULL) : NULL;
}

static void start_file(struct client_config *config)
{
    const char *skeleton = config->client->user_entry.skeleton;
    json_t *keys = skeleton ? json_loads(skeleton, 0, NULL) : NULL;
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        edit_put(&config->file, NAMES(json_object_iter_key(at)), json_object_iter_value(at));
    config->record->made_file = true;
}

void client_config_put(struct client_config *config, const char *const *path, json_t *entry)
{
    struct saved_file *file = &config->file;
    if (!entry) {
        edit_remove(file, path);
        return;
    }
    if (!file->original.data && !config->record->made_file)
        start_file(config);
    const char *const *container = path_with_last(path, NULL);
    if (config->client->user_entry.is_in_list && *container &&
        !edit_has(file, container, NODE_LIST) && !edit_has(file, container, NODE_MAP))
        edit_put(file, container, json_array());
    edit_become(file, path, node_from_json(entry));
}

/* OpenCode's second layout has "servers" inside of "mcp", where the first may have a server. */
const char *const *client_config_path_for(struct client_config *config, const char *name)
{
    const char *const *places = config->client->dialect.places;
    const char *chosen = places[0];
    for (; *places; places++) {
        const struct node *container = node_at(config->file.root, *places);
        if (node_is_container(container) && !node_is(node_get(container, "type"), NODE_STRING))
            chosen = *places;
    }
    return path_with(path_of_place(chosen), name);
}

void client_config_end_pass(struct client_config *config, const path_list *entries,
                            const struct secret_finder *finder, const char *profile)
{
    const char *before = config->file.bytes.data;
    if (!edit_root(&config->file) || config->file.bytes.data == before || !finder ||
        json_array_size(config->record->undo) >= MOST_PASSES)
        return;
    path_list anchors = {0};
    FOR_EACH(path, entries) {
        *VECTOR_ADD(&anchors) = *path;
        *VECTOR_ADD(&anchors) = path_with_last(*path, NULL);
    }
    json_t *patches = undo_patches(&config->file, &anchors, finder);
    if (patches)
        json_array_append(config->record->undo,
                          json_pack("{ss* so}", "profile", profile, "patches", patches));
}

static struct fault fault_of_record(const struct link_record *record, int error)
{
    return error < 0 ? (struct fault){format("its record cannot be saved in %s: %s",
                                             path_parent(record->path), strerrordesc_np(-error)),
                                      "see to that, and try again"}
                     : (struct fault){0};
}

struct fault client_config_save(struct client_config *config)
{
    struct saved_file *file = &config->file;
    const struct link_record *record = config->record;
    const bool is_changed = saved_is_changed(file) || config->removes_file;
    struct fault fault = saved_check(file);
    if (fault.cause ||
        (!is_changed && strcmp(digest_of_record(record), config->record_before) == 0))
        return fault;
    fault = fault_of_record(record, record_begin(record, is_changed ? config->mark_before : NULL));
    if (!fault.cause)
        fault = config->removes_file ? saved_remove(file) : saved_write(file);
    if (!fault.cause)
        return fault_of_record(record, record_commit(record));
    record_abandon(record);
    return fault;
}
