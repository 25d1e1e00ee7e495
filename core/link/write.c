#include "core/link/write.h"

#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/document_edit.h"

static const char *user_home_of(const struct import_plan *plan)
{
    return environment_home(&plan->comparison.request->process.environment);
}

static const char *rule_key(const struct import_plan *plan, const char *folder)
{
    const struct member *rule = table_get(&plan->rules, text_of(folder));
    return rule ? text_string(rule->key) : path_with_tilde(folder, user_home_of(plan));
}

static void put(struct saved_file *file, const string_list *path, json_t *value)
{
    const char **keys = arena_alloc((path->count + 1) * sizeof *keys);
    memcpy((void *)keys, (const void *)path->items, path->count * sizeof *keys);
    edit_put(file, keys, value);
}

/* Each value goes in by itself, so that what the maps hold already stays. */
static void put_each(struct saved_file *file, string_list path, json_t *value)
{
    if (json_object_size(value) == 0)
        put(file, &path, value);
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        string_list inner = path;
        string_list_add(&inner, key);
        put_each(file, inner, member);
    }
}

static void write_server(const struct import_plan *plan, const struct planned_server *server,
                         struct saved_file *file)
{
    const string_list path = server->folder
                                 ? string_list_of(NAMES("folders", rule_key(plan, server->folder),
                                                        "mcp_servers", server->name))
                                 : string_list_of(NAMES("mcp_servers", server->name));
    json_t *gains = json_pack("{sO* sO*}", "only", server->only, "clients", server->clients);
    if (server->entry) {
        json_t *own_keys = json_object_get(server->entry, "clients");
        json_t *entry = json_copy(server->entry);
        json_object_del(entry, "clients");
        json_object_update(entry, gains);
        json_object_update_missing(json_object_get(entry, "clients"), own_keys);
        json_object_update_missing(entry, server->entry);
        put(file, &path, entry);
    } else if (json_object_size(gains) > 0) {
        put_each(file, path, gains);
    }
}

/* A server that is there already gets them too: an earlier run may have ended between the files. */
static void write_switches(const struct import_plan *plan, const struct imported_entry *imported,
                           struct saved_file *main_file)
{
    const char *name = imported->server->own_name;
    FOR_EACH(project, &imported->server->off_in) {
        const char *folder = plan_real_folder(plan, *project);
        const struct member *rule = table_get(&plan->rules, text_of(folder));
        const struct node *enabled = rule ? node_get(rule->value, "enable") : NULL;
        if (!node_lists(enabled, text_of(name)) && !text_is(node_text(enabled), name))
            edit_add_item(main_file, NAMES("folders", rule_key(plan, folder), "disable"), name);
    }
}

/* The context as it will be once the new secrets are stored. */
static struct result context_with_secrets(const struct import_plan *plan)
{
    struct result comparison = plan->comparison;
    comparison.inputs.secrets.object = json_copy(comparison.inputs.secrets.object);
    FOR_EACH(extracted, &plan->extractor.secrets) {
        const struct secret secret = {extracted->name,
                                      {comparison.inputs.profile.main_file.path},
                                      extracted->variable ? &env_manager : &file_manager,
                                      extracted->variable ? extracted->variable : extracted->file,
                                      .user_home = user_home_of(plan),
                                      .value = extracted->value};
        if (extracted->is_new)
            table_put(&comparison.inputs.secrets, text_of(extracted->name),
                      arena_copy(&secret, sizeof secret));
    }
    return comparison;
}

static bool resolves_as_before(const struct result *comparison, const struct planned_server *server,
                               const struct entry *written)
{
    const struct server resolved = resolve_alone(comparison, written);
    if (!planned_has_identity(server, match_key_of(comparison, &resolved).identity))
        return false;
    FOR_EACH(imported, &server->from)
        if (strcmp(filter_of(&resolved, imported->client), imported->filter) != 0)
            return false;
    return true;
}

/* `is_proved` has a place for each of the plan's servers. */
static void prove(const struct import_plan *plan, const struct result *comparison,
                  const char *folder, struct found_file written, bool *is_proved)
{
    FOR_EACH(found, &written.servers) {
        const struct planned_server *server =
            plan_server_named(plan, folder, text_string(found->entry->name));
        if (server && server->entry && !found->problem)
            is_proved[server - plan->servers.items] =
                resolves_as_before(comparison, server, found->entry);
    }
}

static const char *first_unproved(const struct import_plan *plan, struct saved_file *own_file,
                                  struct saved_file *main_file)
{
    const struct result comparison = context_with_secrets(plan);
    bool *is_proved = arena_alloc(plan->servers.count + 1);
    prove(plan, &comparison, NULL, plan_own_entries(plan, own_file->path, edit_root(own_file)),
          is_proved);
    FOR_EACH_MEMBER(rule, node_get(edit_root(main_file), "folders"))
        prove(plan, &comparison, plan_folder_of_rule(plan, rule),
              plan_own_entries(plan, main_file->path, rule->value), is_proved);
    if (own_file->fault.cause || main_file->fault.cause)
        return NULL;
    FOR_EACH(server, &plan->servers)
        if (server->entry && !is_proved[server - plan->servers.items])
            return server->name;
    return NULL;
}

const char *plan_write(const struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file)
{
    FOR_EACH(server, &plan->servers)
        write_server(plan, server, server->folder ? main_file : own_file);
    /* A linked client keeps its own switches, and a rule would hold for the other clients too. */
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            if (!plan_links(plan) && !imported->record)
                write_switches(plan, imported, main_file);
    return first_unproved(plan, own_file, main_file);
}
