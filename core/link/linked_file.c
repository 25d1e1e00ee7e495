#include "core/link/linked_file.h"

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/draft.h"
#include "core/link/entry_keys.h"
#include "core/system/user_file.h"

/*
 * `eject` parses the file once for each recorded pass, hence this limit. An entry of a later pass
 * comes back too, but in our own layout.
 */
enum { MOST_PASSES = 16 };

static bool keeps_every_comment(struct text comment)
{
    (void)comment;
    return true;
}

static struct text path_key(const char *const *path)
{
    struct buffer key = {0};
    for (; *path; path++)
        buffer_add_terminated(&key, *path);
    return buffer_text(&key);
}

struct recorded_entry *linked_file_recorded(const struct linked_file *file, const char *const *path)
{
    return table_get(&file->by_path, path_key(path));
}

struct recorded_entry *linked_file_record(struct linked_file *file, const char *const *path,
                                          const char *server, const char *folder)
{
    struct recorded_entry *entry = linked_file_recorded(file, path);
    if (!entry)
        *VECTOR_ADD(&file->record->entries) = entry = arena_alloc(sizeof *entry);
    *entry =
        (struct recorded_entry){server, .folder = folder, .last.path = path, .saved.path = path};
    table_put(&file->by_path, path_key(path), entry);
    return entry;
}

void linked_file_relocate(struct linked_file *file, struct recorded_entry *entry,
                          const char *const *path)
{
    table_put(&file->by_path, path_key(entry->last.path), NULL);
    table_put(&file->by_path, path_key(path), entry);
    entry->last.path = path;
}

json_t *linked_file_keys(struct linked_file *file, const char *const *path)
{
    const struct node *node = edit_intended(&file->saved, path);
    return !node ? NULL : node->kind == NODE_MAP ? node_to_json(node, NULL, NULL) : json_object();
}

bool linked_file_calls(struct linked_file *file, const char *const *path, struct exec_call *call)
{
    const struct node *node = edit_intended(&file->saved, path);
    if (!node || !exec_call_in(node, call) || !call->client)
        return false;
    const struct link_home *home = file->home;
    const char *named =
        text_string(node_text(node_get(node_get(node, env_key(file->client)), "MCPCONF_HOME")));
    if (!named[0])
        return home->is_usual;
    const char *user_home = environment_home(&home->process->environment);
    return strings_equal(named, home->named_home) ||
           strings_equal(real_folder(path_expand_home(named, user_home)), home->config_home);
}

/* Whether this is what is left of our entry in a TOML or YAML file that was cut short. */
static bool is_remnant(struct linked_file *file, const char *const *path)
{
    json_t *start = start_keys_of(file->client, linked_file_keys(file, path));
    const char *command = json_member_string(start, key_name(&file->client->dialect, ROLE_COMMAND));
    if (command)
        return text_equals(path_basename(command), path_basename(file->home->program)) &&
               !exec_call_in(edit_intended(&file->saved, path), &(struct exec_call){0});
    json_object_del(start, "type");
    return json_object_size(start) == 0;
}

/* Whether the file has the entry, and the user has not made it a server of their own. */
static bool is_in_file(struct linked_file *file, const struct recorded_entry *entry)
{
    const struct entry_state *last = &entry->last;
    const struct node *node = edit_intended(&file->saved, last->path);
    return node && (linked_file_calls(file, last->path, &(struct exec_call){0}) ||
                    (last->is_in_file && is_remnant(file, last->path)) ||
                    (last->url_keys &&
                     json_equal(last->url_keys,
                                start_keys_of(file->client, linked_file_keys(file, last->path)))));
}

/*
 * Records a call of `exec` at a path that the record does not know. If the file has lost an entry
 * for that server, this is the same one: the user has renamed it, or the client has written back an
 * older copy.
 */
static void adopt(struct linked_file *file, const char *const *path, const struct exec_call *call,
                  const struct table *missing)
{
    const char *folder =
        strings_equal(path[0], file->client->projects_key) ? real_folder(path[1]) : NULL;
    const char *renamed = json_member_string(file->record->renames, call->server);
    struct recorded_entry *entry = table_get(missing, name_in_folder(folder, call->server));
    if (!entry && renamed)
        entry = table_get(missing, name_in_folder(folder, renamed));
    if (entry && !entry->last.is_in_file) {
        linked_file_relocate(file, entry, path);
        if (strcmp(call->server, entry->server) != 0)
            entry->last.name = key_path_last(path);
    } else {
        entry = linked_file_record(file, path, call->server, folder);
    }
    entry->last.is_in_file = true;
}

/* Sets each entry's `is_in_file`, and the file's `has_lost_entries`. */
static void find_entries_in(struct linked_file *file)
{
    struct link_record *record = file->record;
    struct table missing = {0};
    FOR_EACH(listed, &record->entries) {
        struct recorded_entry *entry = *listed;
        table_put(&file->by_path, path_key(entry->last.path), entry);
        if (file->saved.fault.cause || (entry->last.is_in_file = is_in_file(file, entry)))
            continue;
        file->has_lost_entries |= entry->saved.is_in_file;
        table_put(&missing, name_in_folder(entry->folder, entry->server), entry);
    }
    const key_path_list containers = entry_containers(file->client, edit_root(&file->saved));
    for (size_t i = 0; i < containers.count && !record->is_backup; i++) {
        const struct node *container = edit_intended(&file->saved, containers.items[i]);
        FOR_EACH(member, &container->members) {
            struct exec_call call;
            const struct text name = draft_key(container, member);
            const char *const *path = key_path_below(containers.items[i], text_string(name));
            if (!name.data || !linked_file_calls(file, path, &call))
                continue;
            if (!linked_file_recorded(file, path))
                adopt(file, path, &call, &missing);
            record->profile = record->is_linked ? record->profile : call.profile;
            record->is_linked = true;
        }
    }
}

static struct linked_file *as_it_is_now(const struct link_home *home,
                                        const struct found_file *found)
{
    struct linked_file *file = arena_alloc(sizeof *file);
    *file = (struct linked_file){home, found->client, client_file_open(found->path, found->client),
                                 link_record_of(home->process, found)};
    file->saved.keeps_comment = keeps_every_comment;
    const struct node *root = edit_root(&file->saved);
    if (root && root->kind != NODE_MAP && root->kind != NODE_NULL)
        file->saved.fault = (struct fault){"it holds no settings", "correct it, or remove it", 1};
    find_entries_in(file);
    return file;
}

static bool is_blank(const struct saved_file *saved)
{
    return saved->original.data && text_trim(saved->plain).size == 0;
}

/*
 * Most clients save by emptying their file and writing it anew. If we replaced it in between, the
 * rest of what they write would go to a file with no name, and all their settings would be lost.
 */
struct linked_file *linked_file_open(const struct link_home *home, const struct found_file *found)
{
    const struct arena_mark mark = arena_mark();
    struct linked_file *file = as_it_is_now(home, found);
    if (!file->has_lost_entries && !file->saved.fault.cause && !is_blank(&file->saved) &&
        !user_file_is_being_written(found->path))
        return file;
    arena_rewind(mark);
    const struct fault unfinished = client_file_wait(found->path);
    file = as_it_is_now(home, found);
    if (unfinished.cause)
        file->saved.fault = unfinished;
    else if (file->has_lost_entries && is_blank(&file->saved) && !found->is_backup)
        file->saved.fault =
            (struct fault){"it is empty, as if its client had failed to save it",
                           "start the client once, or remove the file; then try again"};
    if (file->saved.fault.cause)
        FOR_EACH(entry, &file->record->entries)
            (*entry)->last = (*entry)->saved;
    return file;
}

/* Changing a file. */

static bool has_container(struct saved_file *saved, const char *const *path)
{
    return edit_has(saved, path, NODE_MAP) || edit_has(saved, path, NODE_LIST);
}

/* How the record names a map or list among its `made_containers`. */
static const char *container_name(const char *const *path)
{
    return json_line(key_path_to_json(path));
}

/* Notes each container that the file lacks around this entry, since a put is about to make it. */
static void note_new_containers(struct linked_file *file, const char *const *path)
{
    while (*(path = key_path_beside(path, NULL)) && !has_container(&file->saved, path) &&
           !edit_has(&file->saved, path, NODE_NULL))
        json_object_set(file->record->made_containers, container_name(path), json_true());
}

/* Removes an entry, and with the last one any container that the file did not have before. */
static void remove_entry(struct linked_file *file, const char *const *path)
{
    do {
        edit_remove(&file->saved, path);
        path = key_path_beside(path, NULL);
    } while (*path && edit_leaves_empty(&file->saved, path) &&
             json_object_del(file->record->made_containers, container_name(path)) == 0);
}

void linked_file_put(struct linked_file *file, const char *const *path, json_t *keys)
{
    struct saved_file *saved = &file->saved;
    const struct user_entry *style = &file->client->user_entry;
    if (!keys) {
        remove_entry(file, path);
        return;
    }
    if (!saved->original.data && !has_container(saved, NAMES(path[0]))) {
        FOR_EACH_JSON(key, json_loads(style->skeleton, 0, NULL))
            edit_put(saved, NAMES(key.key), key.value);
        file->record->made_file = true;
    }
    /* A client that has never had this file may insist on the container in it. */
    if (!file->record->made_file && !is_blank(saved))
        note_new_containers(file, path);
    if (style->is_in_list && path[1] && !has_container(saved, key_path_beside(path, NULL)))
        edit_put(saved, key_path_beside(path, NULL), json_array());
    edit_become(saved, path, node_from_json(keys));
}

void linked_file_end_pass(struct linked_file *file, const char *profile)
{
    json_t *layout = file->record->layout;
    const char *before = file->saved.bytes.data;
    const bool is_recorded = edit_root(&file->saved) && file->saved.bytes.data != before &&
                             file->touched.count > 0 && !file->is_layout_unsafe &&
                             json_array_size(layout) < MOST_PASSES;
    json_t *patches =
        is_recorded ? layout_patches(&file->saved, &file->touched, &file->secrets) : NULL;
    json_t *pass = patches ? json_pack("{ss* so}", "profile", profile, "patches", patches) : NULL;
    /* A command that was killed before it wrote the file has left the same pass. */
    if (pass && !json_equal(pass, json_array_get(layout, json_array_size(layout) - 1)))
        json_array_append(layout, pass);
    file->touched.count = 0;
    file->is_layout_unsafe = false;
}

struct fault linked_file_save(struct linked_file *file)
{
    struct saved_file *saved = &file->saved;
    struct fault fault = saved_check(saved);
    if (!fault.cause && (saved_is_changed(saved) || file->is_to_be_removed)) {
        if (!link_record_is_empty(file->record))
            fault = link_record_save(file->record, BEFORE_THE_FILE);
        if (!fault.cause)
            fault = file->is_to_be_removed ? saved_remove(saved) : saved_write(saved);
    }
    return fault.cause ? fault : link_record_save(file->record, AFTER_THE_FILE);
}
