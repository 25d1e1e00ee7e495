#include "core/link/give_back.h"

#include <sys/wait.h>

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/audience.h"
#include "core/clients/writer.h"
#include "core/link/entry_keys.h"
#include "core/link/update.h"
#include "core/state/checkout.h"
#include "core/system/child.h"

static const char as_it_is_now[] = "as mcpconf.yaml has it";
static const char gone[] = "left out: it has been removed or disabled";
static const char name_taken[] = "left out: the file has another entry of this name";

static const struct profile_servers *profile_named(const struct table *profiles, const char *name)
{
    return table_get(profiles, text_of(name ? name : "default"));
}

static const struct profile_servers *profile_loaded(const struct link_home *home,
                                                    struct table *profiles, const char *name)
{
    if (!profile_named(profiles, name))
        table_put(profiles, text_of(name), profile_servers_load(home->request, name, NULL));
    return profile_named(profiles, name);
}

/* The profile that a rule gives the project of an original with secrets, or NULL. */
static const char *profile_of_project(const struct link_home *home, const struct table *profiles,
                                      const struct recorded_entry *entry)
{
    const bool has_rules = profile_named(profiles, NULL)->result->inputs.profile.varies_by_folder;
    return has_rules && entry->folder && template_names(entry->original->keys).count > 0
               ? profile_by_rule(home->process, entry->folder)
               : NULL;
}

static void add_needs(json_t *needs, const char *profile, const struct original *original)
{
    if (!profile)
        return;
    json_t *needed = json_member_or_new(needs, profile, json_object);
    const string_list names = template_names(original->keys);
    FOR_EACH(name, &names)
        entry_set(needed, *name, json_true());
}

void eject_prepare(const struct link_home *home, const struct found_file *found,
                   struct table *profiles, const struct fetch_options *fetching)
{
    profile_loaded(home, profiles, "default");
    const struct arena_mark mark = arena_mark();
    const struct link_record *record = link_record_of(home->process, found);
    /* This maps each profile to the names of the secrets that it must give. */
    json_t *needs = json_pack("{s{}}", record->fixed_profile ? record->fixed_profile : "default");
    FOR_EACH(entry, &record->entries)
        if ((*entry)->original && (*entry)->original->profile) {
            add_needs(needs, (*entry)->original->profile, (*entry)->original);
            add_needs(needs, profile_of_project(home, profiles, *entry), (*entry)->original);
        }
    FOR_EACH_JSON(need, json_rewind_keeping(mark, needs)) {
        struct result *result = profile_loaded(home, profiles, need.key)->result;
        secret_list secrets = {0};
        FOR_EACH_JSON(name, fetching ? need.value : NULL) {
            struct secret *secret = table_get(&result->inputs.secrets, text_of(name.key));
            if (secret && secret->manager != &env_manager && !secret_is_resolved(secret))
                *VECTOR_ADD(&secrets) = secret;
        }
        result_fetch_secrets(result, &secrets, fetching);
    }
}

/* The state while one file is ejected. */
struct ejector {
    struct linked_file *file;
    const struct table *profiles;
    bool gets_tokens;
    enum config_state config_state;
};

static struct template_values values_of(const struct ejector *ejector, const char *profile)
{
    const struct profile_servers *servers =
        ejector->gets_tokens ? profile_named(ejector->profiles, profile) : NULL;
    const char *reference = ejector->file->client->user_entry.reference;
    return (struct template_values){servers ? &servers->result->inputs : NULL,
                                    reference && strchr(reference, '{') ? reference : "${%s}"};
}

static void stop_for_typo(const struct ejector *ejector, const char *lacking)
{
    if (ejector->config_state == CONFIG_IS_MISTYPED)
        ejector->file->saved.fault = (struct fault){
            format("%s is not to be found while mcpconf.yaml has a mistake", lacking),
            "`mcpconf ls` shows it; correct that"};
}

/*
 * Sorts the original's secrets into those that have a value and those that stay references. A
 * locked manager, an unreadable file or a typo is a fault, since it would otherwise turn a token
 * into a reference for good.
 */
static void sort_secrets(const struct ejector *ejector, const struct original *original,
                         struct ejected *ejected)
{
    const struct inputs *inputs = values_of(ejector, original->profile).inputs;
    const string_list names = template_names(original->keys);
    const struct fault unreadable = profile_named(ejector->profiles, original->profile)->fault;
    if (unreadable.cause && inputs && inputs->profile.folder && names.count > 0)
        ejector->file->saved.fault = unreadable;
    FOR_EACH(name, &names) {
        const bool has_value = inputs && stored_value(inputs, text_of(*name)).data;
        string_list_add(has_value ? &ejected->tokens : &ejected->referred, *name);
        const struct secret *secret = inputs ? table_get(&inputs->secrets, text_of(*name)) : NULL;
        if (secret && secret->failure)
            ejector->file->saved.fault = (struct fault){
                format("the secret %s cannot be had: %s", *name, secret->failure),
                format(
                    "see to that; or to leave a reference in its place, run: mcpconf secret rm %s",
                    *name)};
        else if (inputs && !has_value)
            stop_for_typo(ejector, format("the secret %s", *name));
    }
}

/*
 * The start keys for the server as mcpconf.yaml has it now, or NULL if the client can take no such
 * server. Of its secrets, only `ejected->tokens` get their values.
 */
static json_t *start_as_it_is_now(const struct client *client, const struct definition *definition,
                                  struct ejected *ejected)
{
    struct entry_writer writer = {client, definition, ejected->tokens};
    json_t *start = write_start_keys(&writer);
    if (!start)
        return NULL;
    ejected->tokens = string_list_unique(&writer.revealed);
    string_list_add_all(&ejected->referred, writer.referred);
    ejected->referred = string_list_unique(&ejected->referred);
    ejected->has_dead_reference = writer.has_dead_reference;
    return start;
}

/* The client's own keys: as the file has or last had them, and else as the original has. */
static json_t *own_keys_for(const struct client *client, const struct recorded_entry *entry,
                            json_t *original, json_t *present)
{
    json_t *latest = present ? present : entry->users_keys;
    json_t *keys = own_keys_of(client, latest && !entry->original->was_cleaned ? NULL : original);
    FOR_EACH_JSON(own, own_keys_of(client, latest)) {
        const char *key = own.key;
        const bool is_new = original && !json_object_get(original, key);
        const bool is_ours = entry->original->was_cleaned &&
                             json_equal(own.value, json_object_get(entry->last.settings, key));
        const bool only_says_on =
            is_one_of(key, NAMES("enabled", "disabled")) &&
            json_equal(own.value, json_boolean(strcmp(key, "enabled") == 0)) &&
            !json_object_get(required_keys(client, ""), key);
        if (!is_ours && !(is_new && only_says_on))
            json_object_set(keys, key, own.value);
    }
    if (client->user_entry.is_in_list && json_object_get(keys, "name"))
        entry_set(keys, "name", json_from_label(key_path_last(entry->last.path)));
    return keys;
}

static bool has_start(struct linked_file *file, const char *const *path, json_t *original)
{
    json_t *keys = linked_file_keys(file, path);
    return keys &&
           json_equal(start_keys_of(file->client, keys), start_keys_of(file->client, original));
}

/* The keys for an entry that the client had. It comes back whatever has become of its server. */
static json_t *given_back(const struct ejector *ejector, const struct recorded_entry *entry,
                          json_t *filled, json_t *present, struct ejected *ejected)
{
    const struct client *client = ejector->file->client;
    const struct original *original = entry->original;
    const struct profile_servers *profile = profile_named(ejector->profiles, original->profile);
    const struct definition *definition = definition_named(profile, entry->server, entry->folder);
    sort_secrets(ejector, original, ejected);
    const bool is_edited =
        definition && (!filled || !strings_equal(original->definition, definition->digest));
    ejected->has_dead_reference = ejected->referred.count > 0 && !client->user_entry.reference;
    json_t *start = definition && (is_edited || ejected->referred.count > 0)
                        ? start_as_it_is_now(client, definition, ejected)
                        : NULL;
    ejected->outcome = start && is_edited ? as_it_is_now : start || filled ? "as it was" : gone;
    if (!start && !filled)
        return NULL;
    json_t *keys = own_keys_for(client, entry, filled, present);
    if (!present && !entry->users_keys && !original->was_cleaned)
        json_object_update_missing(keys, required_keys(client, ejected->name));
    keys = with_start_keys(client, keys, start ? start : start_keys_of(client, filled));
    /* Version 0.3.0 left these in the linked entry, even a passphrase, and kept no copy. */
    for (const char *const *key = NAMES(TLS_KEYS); *key; key++)
        if (!entry->last.url_keys)
            entry_set(keys, *key, json_object_get(present, *key));
    return keys;
}

/*
 * The keys for an entry that was added since linking, with references for its secrets. NULL unless
 * every folder and profile has the server.
 */
static json_t *added_since(const struct ejector *ejector, const struct recorded_entry *entry,
                           json_t *present, struct ejected *ejected)
{
    const struct client *client = ejector->file->client;
    const struct profile_servers *profile =
        profile_named(ejector->profiles, ejector->file->record->fixed_profile);
    const struct definition *definition = definition_named(profile, entry->server, entry->folder);
    if (!definition && !entry->was_removed)
        stop_for_typo(ejector, format("\"%s\"", entry->server));
    const bool is_gone = entry->was_removed || definition || !entry->last.is_on;
    ejected->outcome = is_gone ? gone : "left out: not every profile and folder has it";
    if (!definition || !definition->is_on || !client_gets(client, definition->server.entry))
        return NULL;
    json_t *start = start_as_it_is_now(client, definition, ejected);
    ejected->outcome = start ? as_it_is_now : "left out: the client cannot reach it by itself";
    if (!start)
        return NULL;
    /* `exec` has applied the filter and the time-outs so far. */
    json_t *keys = with_start_keys(client, present, start);
    const json_t *required = required_keys(client, ejected->name);
    FOR_EACH_JSON(setting, write_settings(client, &definition->server)) {
        const json_t *own = json_object_get(keys, setting.key);
        if (!own || json_equal(own, json_object_get(required, setting.key)))
            json_object_set(keys, setting.key, setting.value);
    }
    ejected->loses_filter = !can_write_filter(client, &definition->server);
    return keys;
}

/*
 * A project may have got a profile since its entry was imported. Its server has used that profile's
 * secrets from then on, so those are the ones to give back, if it has them all.
 */
static const struct original *with_present_profile(const struct ejector *ejector,
                                                   const struct recorded_entry *entry)
{
    struct original *moved = arena_copy(entry->original, sizeof *moved);
    moved->profile = profile_of_project(ejector->file->home, ejector->profiles, entry);
    const struct profile_servers *servers = profile_named(ejector->profiles, moved->profile);
    const string_list names = template_names(moved->keys);
    bool has_all = moved->profile && servers && !ejector->file->record->fixed_profile;
    FOR_EACH(name, &names)
        has_all = has_all && has_stored(&servers->result->inputs, text_of(*name));
    return has_all ? moved : entry->original;
}

/* Gives one entry back, or takes it out. Returns whether the plan has anything to say of it. */
static bool eject_entry(const struct ejector *ejector, const struct recorded_entry *entry,
                        struct ejected *ejected)
{
    struct linked_file *file = ejector->file;
    const struct client *client = file->client;
    const struct original *original = entry->original;
    const char *const *path = entry->last.path;
    json_t *there = linked_file_keys(file, path), *present = entry->last.is_in_file ? there : NULL;
    json_t *filled =
        original ? template_keys_filled(original->keys, values_of(ejector, original->profile))
                 : NULL;
    if (!present &&
        (!original || has_start(file, original->path, filled) || has_start(file, path, filled) ||
         (file->record->is_backup && !original->was_cleaned)))
        return false;
    ejected->outcome = there != present ? name_taken : "taken out: the client did not have it";
    if (there != present)
        return true;
    const bool is_only_links = entry->was_added_by_link && !users_keys_of(client, entry, present);
    if (!original && !is_only_links && entry->last.url_keys && !entry->was_removed)
        return false;
    json_t *keys = original        ? given_back(ejector, entry, filled, present, ejected)
                   : is_only_links ? NULL
                                   : added_since(ejector, entry, present, ejected);
    json_t *variables = users_variables(client, present ? present : entry->users_keys);
    if (variables && !entry->last.url_keys &&
        json_object_get(keys, key_name(&client->dialect, ROLE_COMMAND)))
        json_object_update_missing(json_member_or_new(keys, env_key(client), json_object),
                                   variables);
    struct text name = text_of(key_path_last(path));
    if (keys && text_ends_with(name, DISPLACED_SUFFIX) && !text_is(name, entry->server)) {
        name.size -= strlen(DISPLACED_SUFFIX);
        linked_file_put(file, path, NULL);
        if (!linked_file_keys(file, key_path_beside(path, text_string(name))))
            path = key_path_beside(path, text_string(name));
    }
    linked_file_put(file, path, keys);
    return !json_equal(keys, present);
}

static bool holds_nothing(const struct node *node, const json_t *skeleton)
{
    FOR_EACH(member, &node->members)
        if (!json_object_getn(skeleton, member->key.data, member->key.size) &&
            !holds_nothing(member->value, NULL))
            return false;
    return node_is_container(node) || node->kind == NODE_NULL;
}

/*
 * The edits so far say what the file is to mean. This starts again from the unedited file, applies
 * the patches that still fit, and then edits whatever differs from that meaning. With no ejector,
 * only the passes that added entries are undone.
 */
static void restore_layout(struct linked_file *file, struct saved_file unedited,
                           const struct ejector *ejector)
{
    const struct node *intended = edit_intended(&file->saved, NAMES(NULL));
    if (!intended || !unedited.original.data)
        return;
    const json_t *passes = file->record->layout;
    for (size_t i = json_array_size(passes); i-- > 0;) {
        const json_t *pass = json_array_get(passes, i);
        const char *profile = json_member_string(pass, "profile");
        if (ejector || !profile)
            layout_restore(&unedited, json_object_get(pass, "patches"),
                           ejector ? values_of(ejector, profile) : (struct template_values){0});
    }
    file->is_to_be_removed =
        file->record->made_file && unedited.bytes.size == 0 &&
        holds_nothing(intended, json_loads(file->client->user_entry.skeleton, 0, NULL));
    if (!file->is_to_be_removed)
        edit_become(&unedited, NAMES(NULL), intended);
    if (edit_root(&unedited))
        file->saved = unedited;
}

/* A copy to edit separately. Flushing first leaves no draft that the two would share. */
static struct saved_file copy_of(struct linked_file *file)
{
    edit_root(&file->saved);
    return file->saved;
}

ejected_list eject_file(struct linked_file *file, const struct table *profiles, bool gets_tokens)
{
    const struct ejector ejector = {file, profiles, gets_tokens,
                                    config_state_of(file->home->config_home)};
    const struct saved_file unedited = copy_of(file);
    struct link_record *record = file->record;
    const bool is_gone_backup =
        record->is_backup && (!unedited.original.data || unedited.fault.line);
    ejected_list list = {0};
    bool has_changes = false;
    FOR_EACH(entry, &record->entries) {
        struct ejected ejected = {key_path_last((*entry)->last.path), (*entry)->folder};
        if ((*entry)->original && (*entry)->folder)
            (*entry)->original = with_present_profile(&ejector, *entry);
        if (is_gone_backup || file->saved.fault.cause || !eject_entry(&ejector, *entry, &ejected))
            continue;
        *VECTOR_ADD(&list) = ejected;
        has_changes |= ejected.outcome != name_taken;
    }
    if (is_gone_backup)
        file->saved.fault = (struct fault){0};
    if (has_changes)
        restore_layout(file, unedited, &ejector);
    record->entries.count = 0;
    record->is_linked = record->made_file = false;
    record->profile = record->fixed_profile = NULL;
    record->made_containers = json_object();
    record->layout = json_array();
    return list;
}

void eject_only_entries(struct linked_file *file)
{
    const struct saved_file unedited = copy_of(file);
    if (file->saved.fault.cause)
        return;
    FOR_EACH(listed, &file->record->entries) {
        struct recorded_entry *entry = *listed;
        const bool is_clients =
            entry->original && !entry->original->was_cleaned && entry->last.url_keys;
        if (!entry->last.is_in_file)
            entry->last.is_on = false;
        else if (!is_clients)
            update_take_out(file, entry);
    }
    file->record->is_linked = false;
    file->record->profile = NULL;
    restore_layout(file, unedited, NULL);
}

bool file_is_tracked(const struct process_env *process, const char *real_path)
{
    enum { PATIENCE_SECONDS = 10 };
    struct files files = {0};
    const char *root = checkout_around(path_parent(real_path), &files).root;
    if (files_locate(&files, path_join(root, ".git"), &(struct file){0}) < 0)
        return false;
    const struct child_plan plan = {
        string_list_of(NAMES("git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files",
                             "--error-unmatch", "--", real_path)),
        environment_entries(&process->environment), root};
    struct child *git;
    return child_run(&plan, PATIENCE_SECONDS, &git) < 0 || !WIFEXITED(git->status) ||
           WEXITSTATUS(git->status) != 1;
}
