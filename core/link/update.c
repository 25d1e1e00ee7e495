#include "core/link/update.h"

#include "core/base/json.h"
#include "core/clients/writer.h"
#include "core/link/convert.h"
#include "core/link/entry_keys.h"
#include "core/system/child.h"

/* The start keys of an entry that calls `exec`. */

static bool can_run(const char *program)
{
    const char *path = program_find(program);
    return path && files_locate(&(struct files){0}, path, &(struct file){0}) == 0;
}

/*
 * Makes `present`, which is the entry so far, call `exec`. It keeps the variables that the user has
 * added, and its "type" if it was local before.
 */
static json_t *with_new_call(const struct linked_file *file, const struct wanted_entry *wanted,
                             json_t *present, const char *program)
{
    const struct client *client = file->client;
    const struct link_record *record = file->record;
    json_t *args = json_pack("[sss]", "exec", "--for", client->name);
    if (record->profile)
        json_array_extend(args, json_pack("[ss]", "--profile", record->profile));
    if (wanted->server[0] == '-')
        json_array_append(args, json_string("--"));
    json_array_append(args, json_from_label(wanted->server));
    json_t *command = escaped(json_from_label(program), client->format.escape);
    json_t *keys =
        client_entry(client, &(struct printed_server){TRANSPORT_STDIO, command,
                                                      escaped(args, client->format.escape)});
    if (json_object_get(present, "command")) {
        json_object_del(keys, "type");
        entry_set(keys, "type", json_object_get(present, "type"));
    }
    json_t *env = escaped(json_pack("{ss* ss*}", "MCPCONF_HOME", file->home->named_home,
                                    "MCPCONF_PROFILE", record->fixed_profile),
                          client->format.escape);
    json_object_update(env, users_variables(client, present));
    entry_set(keys, env_key(client), unless_empty(env));
    pass_surroundings(&file->home->process->environment, client, wanted->variables, keys);
    pass_servers_variables(client, wanted->variables, keys);
    return with_start_keys(client, present, keys);
}

/* An entry that works is left as it is, since the file may be shared with another machine. */
static json_t *with_call(struct linked_file *file, const struct update *update,
                         const char *const *path, const struct wanted_entry *wanted, json_t *keys)
{
    const bool is_thorough = update->kind == UPDATE_ALL;
    const char *program = file->home->program;
    struct exec_call call;
    if (!linked_file_calls(file, path, &call))
        return with_new_call(file, wanted, keys, program);
    if (!strings_equal(call.server, wanted->server) ||
        (is_thorough &&
         (!strings_equal(call.profile, file->record->profile) || !can_run(call.program))))
        return with_new_call(file, wanted, keys, can_run(call.program) ? call.program : program);
    if (is_thorough)
        pass_surroundings(&file->home->process->environment, file->client, wanted->variables, keys);
    pass_servers_variables(file->client, wanted->variables, keys);
    return keys;
}

/* The merge. */

/*
 * The start keys by which the client connects by itself, or NULL if the entry is to call `exec`. An
 * original keeps its own spelling for as long as its server is not edited.
 */
static json_t *url_keys_for(const struct client *client, const struct recorded_entry *entry,
                            const struct wanted_entry *wanted)
{
    const struct original *original = entry->original;
    json_t *own =
        original && wanted->may_keep_url && strings_equal(original->definition, wanted->definition)
            ? template_keys_filled(start_keys_of(client, original->keys),
                                   (struct template_values){0})
            : NULL;
    if (json_object_size(own) > 0)
        return own;
    if (!wanted->can_call_exec)
        return wanted->url_keys ? wanted->url_keys : entry->last.url_keys;
    /* A new URL in the file would give one profile's or folder's server to all. */
    return original || entry->last.url_keys || wanted->is_everyones ? wanted->url_keys : NULL;
}

/* The state that the entry will have once it is written. */
static struct entry_state next_state(const struct client *client,
                                     const struct recorded_entry *entry,
                                     const struct wanted_entry *wanted)
{
    json_t *url_keys = url_keys_for(client, entry, wanted);
    return (struct entry_state){entry->last.path,   wanted->server,    wanted->name,
                                wanted->is_on,      wanted->settings,  url_keys,
                                wanted->definition, .is_in_file = true};
}

/*
 * Applies each change from `base` to the next settings. `exec` applies a tool filter itself, so an
 * entry that calls it is given none. A filter that it has is changed only while it is still what we
 * wrote, since the user's own list may deny more.
 */
static void merge_settings(const struct client *client, const json_t *base,
                           const struct entry_state *next, json_t *keys)
{
    FOR_EACH_JSON(old, base)
        if (!json_object_get(next->settings, old.key) &&
            json_equal(old.value, json_object_get(keys, old.key)))
            json_object_del(keys, old.key);
    FOR_EACH_JSON(new, next->settings) {
        const json_t *former = json_object_get(base, new.key);
        const bool is_left = !next->url_keys && is_filter_key(client, new.key) &&
                             !json_equal(former, json_object_get(keys, new.key));
        if (!json_equal(new.value, former) && !is_left)
            json_object_set(keys, new.key, new.value);
    }
}

/* Writes the entry: `keys`, changed wherever the next state differs from the last. */
static void merge(struct linked_file *file, const struct update *update,
                  struct recorded_entry *entry, const struct wanted_entry *wanted,
                  struct entry_state next, json_t *keys)
{
    const struct client *client = file->client;
    const struct entry_state *base = &entry->last;
    /* A client that now connects by itself must take over the filter from `exec`. */
    FOR_EACH_JSON(setting, next.url_keys && !base->url_keys ? next.settings : NULL)
        if (is_filter_key(client, setting.key) && !json_object_get(keys, setting.key))
            json_object_set(keys, setting.key, setting.value);
    /* Only the variables of an entry that calls `exec` are the user's to keep. */
    if (base->url_keys && !linked_file_calls(file, next.path, &(struct exec_call){0}))
        json_object_del(keys, env_key(client));
    keys = next.url_keys ? with_start_keys(client, keys, next.url_keys)
                         : with_call(file, update, next.path, wanted, keys);
    if (base->server && !json_equal(base->settings, next.settings)) {
        merge_settings(client, base->settings, &next, keys);
        json_object_update_missing(keys, required_keys(client, key_path_last(next.path)));
    }
    if (base->server && base->is_on != next.is_on)
        switch_entry(client, keys, next.is_on);
    linked_file_put(file, next.path, keys);
    entry->last = next;
}

json_t *users_keys_of(const struct client *client, const struct recorded_entry *entry, json_t *keys)
{
    json_t *own = own_keys_of(client, keys);
    entry_set(own, env_key(client), entry->last.url_keys ? NULL : users_variables(client, keys));
    const json_t *required = required_keys(client, key_path_last(entry->last.path));
    FOR_EACH_JSON(item, own)
        if (!json_equal(item.value, json_object_get(entry->last.settings, item.key)) &&
            !json_equal(item.value, json_object_get(required, item.key)))
            return own;
    return entry->original ? own : NULL;
}

/* Records the user's keys. False if they hold a secret, which the record must not keep. */
static bool keep_users_keys(const struct linked_file *file, struct recorded_entry *entry,
                            json_t *keys)
{
    json_t *own = entry->was_removed ? NULL : users_keys_of(file->client, entry, keys);
    if (!are_equal(own, entry->users_keys) && unless_empty(own) &&
        keys_have_literal_secret(file->home->request, file->client, own))
        return false;
    entry->users_keys = own;
    return true;
}

/* Entries that leave. */

static bool may_leave(const struct update *update, const struct recorded_entry *entry)
{
    if (update->wanted->config_state != CONFIG_IS_SOUND)
        return entry->was_removed && update->wanted->config_state == CONFIG_IS_EMPTY;
    return string_list_has(&update->named, entry->server) || entry->was_removed ||
           update->kind == UPDATE_ALL || (update->kind == UPDATE_CHECK && entry->last.server);
}

void update_take_out(struct linked_file *file, struct recorded_entry *entry)
{
    if (!keep_users_keys(file, entry, linked_file_keys(file, entry->last.path))) {
        linked_file_remark(file, "\"%s\" stays, since it holds a secret that would be lost",
                           key_path_last(entry->last.path));
        return;
    }
    linked_file_put(file, entry->last.path, NULL);
    entry->last.is_in_file = entry->last.is_on = false;
}

static void leave(struct linked_file *file, const struct update *update,
                  struct recorded_entry *entry)
{
    const char *prefix = file->client->hidden_plugin_prefix;
    /* No command names an entry that only hides a plugin's server. */
    const bool only_hides = prefix && starts_with(entry->server, prefix) &&
                            update->wanted->config_state != CONFIG_IS_MISTYPED;
    if (only_hides || may_leave(update, entry)) {
        update_take_out(file, entry);
        file->is_layout_unsafe = true;
    } else if (update->kind == UPDATE_ALL) {
        const char *state = update->wanted->config_state == CONFIG_IS_EMPTY
                                ? "is missing or empty"
                                : "has a key that means nothing";
        linked_file_remark(file, "\"%s\" stays while mcpconf.yaml %s",
                           key_path_last(entry->last.path), state);
    }
}

/* The entries that the record has. */

/* What the entry should be. If its server was renamed by hand, this follows it by its digest. */
static struct wanted_entry wanted_for(struct linked_file *file, const struct update *update,
                                      struct recorded_entry *entry)
{
    const struct wanted_entries *all = update->wanted;
    const struct wanted_entry wanted = wanted_entry(
        all, entry->server, entry->folder, entry->original ? entry->original->definition : NULL);
    const char *digest = wanted.is_defined || entry->was_removed ? NULL : entry->last.definition;
    const string_list *alike = digest ? table_get(&all->by_digest, text_of(digest)) : NULL;
    for (size_t i = 0; alike && i < alike->count; i++) {
        const struct wanted_entry other = wanted_entry(all, alike->items[i], entry->folder, digest);
        bool is_free = other.settings != NULL;
        FOR_EACH(recorded, &file->record->entries)
            is_free &= !strings_equal((*recorded)->server, other.server) ||
                       !strings_equal((*recorded)->folder, entry->folder);
        if (is_free) {
            link_record_rename(file->record, entry, other.server);
            return other;
        }
    }
    return wanted;
}

/* Moves the entry if its name in the client has changed, unless the new name is taken. */
static void follow_name(struct linked_file *file, struct recorded_entry *entry, const char *former,
                        const struct wanted_entry *wanted)
{
    const char *const *path = key_path_beside(entry->last.path, wanted->accepted_name);
    if (!former || strings_equal(former, wanted->name) || linked_file_keys(file, path) ||
        linked_file_recorded(file, path))
        return;
    json_t *keys = entry->last.is_in_file ? linked_file_keys(file, entry->last.path) : NULL;
    if (file->client->user_entry.repeats_name) {
        json_object_set(keys, "name", json_from_label(wanted->accepted_name));
        json_object_set(entry->users_keys, "name", json_from_label(wanted->accepted_name));
    }
    if (keys) {
        linked_file_put(file, path, keys);
        linked_file_put(file, entry->last.path, NULL);
        file->is_layout_unsafe = true;
    }
    linked_file_relocate(file, entry, path);
}

static void follow_present(struct linked_file *file, const struct update *update,
                           struct recorded_entry *entry, const struct wanted_entry *wanted)
{
    const struct client *client = file->client;
    json_t *keys = linked_file_keys(file, entry->last.path);
    const struct entry_state base = entry->last;
    struct entry_state next = next_state(client, entry, wanted);
    /* Only a local entry has a place for the variables that the user has added. */
    next.url_keys = !base.url_keys && users_variables(client, keys) ? NULL : next.url_keys;
    const bool is_kept = keep_users_keys(file, entry, keys);
    const bool has_switch = switch_entry(client, json_copy(keys), false);
    /* An entry that is switched off leaves, unless it has both a switch and keys of the user's. */
    if (base.is_on && !next.is_on && (!has_switch || (is_kept && !entry->users_keys))) {
        leave(file, update, entry);
        next.is_on = entry->last.is_in_file && !has_switch;
    }
    if (!entry->last.is_in_file)
        return;
    merge(file, update, entry, wanted, next, json_deep_copy(keys));
    if (base.url_keys && !next.url_keys)
        *VECTOR_ADD(&file->touched) = entry->last.path;
    else
        file->is_layout_unsafe |= !json_equal(keys, linked_file_keys(file, entry->last.path));
}

/* Brings one recorded entry up to date. One that the file lacks is left to add(). */
static void follow(struct linked_file *file, const struct update *update,
                   struct recorded_entry *entry)
{
    struct entry_state *last = &entry->last;
    const struct wanted_entry wanted = wanted_for(file, update, entry);
    entry->was_removed &= !wanted.is_on || !wanted.settings;
    /*
     * A malformed server keeps its entry, unless it is what another profile has left of a removed
     * one.
     */
    const bool is_unwanted = !wanted.is_for_client || (entry->was_removed && !wanted.settings);
    if (is_unwanted && last->is_in_file)
        leave(file, update, entry);
    else if (is_unwanted && update->wanted->config_state != CONFIG_IS_MISTYPED)
        last->is_on = false;
    if (!wanted.settings)
        return;
    /* A command that was killed after it wrote the file may have put the new URL there. */
    if (entry->saved.is_in_file && !last->is_in_file)
        last->is_in_file =
            json_equal(url_keys_for(file->client, entry, &wanted),
                       start_keys_of(file->client, linked_file_keys(file, last->path)));
    const char *former_name = last->name;
    if (last->is_in_file)
        follow_present(file, update, entry, &wanted);
    follow_name(file, entry, former_name, &wanted);
    if (last->is_in_file)
        return;
    last->name = wanted.name;
    last->is_on &= wanted.is_on;
}

/* Whether an update would change the entry. This goes by the record, for an unreadable file. */
static bool is_out_of_date(struct linked_file *file, const struct update *update,
                           struct recorded_entry *entry)
{
    const struct wanted_entry wanted = wanted_for(file, update, entry);
    const struct entry_state *last = &entry->last;
    if (!last->is_in_file || !wanted.settings)
        return last->is_in_file && !wanted.is_for_client && may_leave(update, entry);
    return !strings_equal(last->server, wanted.server) || !strings_equal(last->name, wanted.name) ||
           last->is_on != wanted.is_on || !are_equal(last->settings, wanted.settings) ||
           !are_equal(last->url_keys, url_keys_for(file->client, entry, &wanted));
}

/* Entries that the file lacks. */

/*
 * Writes an entry that the file lacks, with any keys that it had. Returns why it cannot, or NULL.
 */
static const char *put_back(struct linked_file *file, const struct update *update,
                            struct recorded_entry *entry, const struct wanted_entry *wanted)
{
    const struct entry_state next = next_state(file->client, entry, wanted);
    if (linked_file_keys(file, next.path))
        return "the file has an entry of its own under that name, which `mcpconf import --link` "
               "takes";
    if (!next.url_keys && !wanted->can_call_exec)
        return "a policy or its own settings keep it from calling mcpconf, and the client cannot "
               "take it as it is";
    json_t *required = required_keys(file->client, key_path_last(next.path));
    json_t *keys = json_copy(required);
    json_object_update(keys, json_deep_copy(entry->users_keys));
    if (file->client->user_entry.is_in_list)
        entry_set(keys, "name", json_object_get(required, "name"));
    if (!entry->users_keys)
        entry->last = (struct entry_state){next.path, next.server, .is_on = true};
    entry->saved.url_keys = next.url_keys;
    merge(file, update, entry, wanted, next, keys);
    if (update->kind == UPDATE_ALL || wanted->is_only_projects)
        *VECTOR_ADD(&file->touched) = next.path;
    return NULL;
}

/*
 * Adds the entry if its server has come on. An entry that was on all along and yet is missing has
 * been removed in the client, and stays out until `link --user`.
 */
static void add(struct linked_file *file, const struct update *update, struct recorded_entry *entry,
                const struct wanted_entry *wanted)
{
    if (entry->last.is_in_file || !wanted->is_on || !wanted->settings ||
        (entry->last.is_on && update->kind != UPDATE_ALL))
        return;
    file->is_passed_over = false;
    const char *obstacle = file->saved.fault.cause ? NULL : put_back(file, update, entry, wanted);
    if (obstacle)
        linked_file_remark(file, "\"%s\" is left out: %s", wanted->server, obstacle);
    entry->last.is_on = true;
}

/* A file's user-level entry for the server, which is made if there is none. */
static struct recorded_entry *entry_for(struct linked_file *file, const struct table *by_server,
                                        const struct wanted_entry *wanted, bool is_by_link)
{
    struct recorded_entry *entry = table_get(by_server, name_in_folder(NULL, wanted->server));
    if (!entry) {
        const char *const *path =
            entry_path_for(file->client, file->saved.root, wanted->accepted_name);
        for (unsigned number = 2; linked_file_recorded(file, path); number++)
            path = key_path_beside(path, format("%s_%u", wanted->accepted_name, number));
        entry = linked_file_record(file, path, wanted->server, NULL);
    }
    entry->was_added_by_link |= (is_by_link || wanted->is_only_projects) && !entry->last.server;
    return entry;
}

/* Whether the entry belongs in this file, so that no other file of the client gets its server. */
static bool has_own_place(const struct recorded_entry *entry)
{
    return entry->last.is_in_file || entry->original || entry->users_keys;
}

static void index_entries(const struct linked_file *file, bool only_placed, struct table *by_server)
{
    FOR_EACH(entry, &file->record->entries)
        if (!only_placed || has_own_place(*entry))
            table_put(by_server, name_in_folder((*entry)->folder, (*entry)->server), *entry);
}

typedef VECTOR(struct wanted_entry) wanted_list;

/*
 * The servers that are on, but have no entry: neither at the user's level nor in each of their
 * projects.
 */
static wanted_list unplaced(const struct wanted_entries *all, const struct table *placed)
{
    wanted_list list = {0};
    FOR_EACH_JSON(server, all->by_name) {
        if (table_get(placed, name_in_folder(NULL, server.key)))
            continue;
        const struct wanted_entry wanted = wanted_entry(all, server.key, NULL, NULL);
        bool is_placed = wanted.folders.count > 0;
        FOR_EACH(folder, &wanted.folders)
            is_placed &= table_get(placed, name_in_folder(*folder, wanted.server)) != NULL;
        if (wanted.is_on && wanted.settings && !is_placed)
            *VECTOR_ADD(&list) = wanted;
    }
    return list;
}

/*
 * In Claude Code a repository's .mcp.json beats the user-level entries, but not those that the
 * user's file has for that project. So a trusted project's servers get their entries there.
 */
static void add_to_projects(struct linked_file *file, const struct update *update)
{
    const struct client *client = file->client;
    FOR_EACH_JSON(variant, update->wanted->of_projects) {
        const char *project = json_member_string(variant.value, "folder");
        const struct wanted_entry wanted = wanted_entry(
            update->wanted, json_member_string(variant.value, "server"), project, NULL);
        if (!wanted.is_on || !wanted.settings)
            continue;
        const char *const *path = key_path_below(
            NAMES(client->projects_key, project, client->dialect.places[0]), wanted.accepted_name);
        struct recorded_entry *entry = linked_file_recorded(file, path);
        if (!entry) {
            entry = linked_file_record(file, path, wanted.server, project);
            entry->was_added_by_link = true;
        }
        if (strings_equal(entry->server, wanted.server))
            add(file, update, entry, &wanted);
    }
}

void update_files(const linked_file_list *files, const struct update *update)
{
    struct table placed = {0};
    FOR_EACH(listed, files) {
        struct linked_file *file = *listed;
        file->is_passed_over = file->saved.fault.cause != NULL;
        FOR_EACH(entry, &file->record->entries)
            if (file->saved.fault.cause)
                file->is_passed_over &= !is_out_of_date(file, update, *entry);
            else
                follow(file, update, *entry);
        linked_file_end_pass(file, NULL);
        if (file->client->projects_key && file->gets_new_entries)
            add_to_projects(file, update);
        linked_file_end_pass(file, NULL);
        index_entries(file, true, &placed);
    }
    const wanted_list others = unplaced(update->wanted, &placed);
    FOR_EACH(listed, files) {
        struct linked_file *file = *listed;
        FOR_EACH(entry, &file->record->entries)
            if (!(*entry)->last.is_in_file && has_own_place(*entry)) {
                const struct wanted_entry wanted = wanted_for(file, update, *entry);
                add(file, update, *entry, &wanted);
            }
        struct table by_server = {0};
        index_entries(file, false, &by_server);
        FOR_EACH(wanted, &others)
            if (file->gets_new_entries)
                add(file, update, entry_for(file, &by_server, wanted, update->kind == UPDATE_ALL),
                    wanted);
        linked_file_end_pass(file, NULL);
    }
}

void update_take_entry(struct linked_file *file, struct recorded_entry *entry,
                       const struct wanted_entry *wanted)
{
    json_t *keys = linked_file_keys(file, entry->last.path);
    json_object_del(keys, env_key(file->client));
    keep_users_keys(file, entry, keys);
    entry->last = next_state(file->client, entry, wanted);
    entry->saved.url_keys = entry->last.url_keys;
    if (entry->original->was_cleaned) {
        linked_file_put(file, entry->last.path, NULL);
        entry->last.is_on = entry->last.is_in_file = false;
    } else {
        merge(file, &(struct update){UPDATE_CHANGES}, entry, wanted, entry->last, keys);
    }
    *VECTOR_ADD(&file->touched) = entry->last.path;
}

void update_leave_out_others(struct linked_file *file, const struct wanted_entries *all)
{
    struct table placed = {0}, by_server = {0};
    index_entries(file, true, &placed);
    index_entries(file, false, &by_server);
    const wanted_list others = unplaced(all, &placed);
    FOR_EACH(wanted, &others)
        if (!wanted->is_only_projects)
            entry_for(file, &by_server, wanted, false);
    FOR_EACH(entry, &file->record->entries)
        if (!(*entry)->last.is_in_file &&
            wanted_entry(all, (*entry)->server, (*entry)->folder, NULL).is_on)
            (*entry)->last.is_on = (*entry)->saved.is_on = true;
}
