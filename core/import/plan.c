#include "core/import/plan.h"

#include "core/adapter/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/edit.h"
#include "core/import/compare.h"
#include "core/import/convert.h"
#include "core/import/shadowing.h"

typedef VECTOR(size_t) position_list;

static const char *user_home_of(const struct import_plan *plan)
{
    return environment_home(&plan->comparison.request->process.environment);
}

static const char *real_folder(const struct import_plan *plan, const char *folder)
{
    const char *path = folder ? path_expand_home(folder, user_home_of(plan)) : NULL;
    return path && path_is_absolute(path) ? folder_canonical(path, plan->comparison.files) : path;
}

static const char *folder_of_rule(const struct import_plan *plan, const struct member *rule)
{
    return real_folder(plan, folder_rule_path(rule->key, user_home_of(plan)));
}

/* A key for one of the plan's tables. */
static struct text in_folder(const char *folder, const char *text)
{
    return text_of(format("%zu %s%s", folder ? strlen(folder) + 1 : 0, folder ? folder : "", text));
}

static struct planned_server *server_named(const struct import_plan *plan, const char *folder,
                                           const char *name)
{
    const size_t *position = table_get(&plan->by_name, in_folder(folder, name));
    return position ? &plan->servers.items[*position] : NULL;
}

static struct planned_server *add_server(struct import_plan *plan, const char *folder,
                                         const char *name)
{
    table_put(&plan->by_name, in_folder(folder, name),
              arena_copy(&plan->servers.count, sizeof(size_t)));
    struct planned_server *server = VECTOR_ADD(&plan->servers);
    *server = (struct planned_server){name, folder};
    return server;
}

static position_list *servers_like(struct import_plan *plan, const char *folder,
                                   const char *identity)
{
    return table_slot(&plan->by_identity, in_folder(folder, identity), sizeof(position_list));
}

static void set_identity(struct import_plan *plan, struct planned_server *server,
                         const char *identity)
{
    server->identity = identity;
    position_list *equals = identity ? servers_like(plan, server->folder, identity) : NULL;
    if (equals)
        *VECTOR_ADD(equals) = (size_t)(server - plan->servers.items);
}

static bool has_identity(const struct planned_server *server, const char *identity)
{
    return server && server->identity && identity && strcmp(server->identity, identity) == 0;
}

/* The entries under the `mcp_servers` of an mcpconf.yaml or of a folder rule. */
static struct found_file own_entries(const struct import_plan *plan, const char *path,
                                     const struct node *holder)
{
    const struct source source = {path, .root = node_or_empty(node_get(holder, "mcp_servers")),
                                  .is_own = true};
    struct found_file file = {0};
    found_add_source(&file, arena_copy(&source, sizeof source), plan->comparison.files);
    return file;
}

static void add_existing(struct import_plan *plan, const char *folder, struct found_file file)
{
    FOR_EACH(found, &file.servers) {
        const char *name = text_string(found->entry->name);
        struct planned_server *server = server_named(plan, folder, name);
        server = server ? server : add_server(plan, folder, name);
        server->is_off = found->is_off;
        extractor_reserve_names(&plan->extractor, found->entry);
        /* An incomplete entry only changes an earlier one, whose identity stays. */
        if (!found->problem)
            set_identity(plan, server, server_identity(&plan->comparison, found->entry));
    }
}

static bool is_being_imported(const struct source *source, const found_list *found)
{
    FOR_EACH(file, found)
        if (source->real_path && strcmp(file->real_path, source->real_path) == 0)
            return true;
    return false;
}

static void add_profile(struct import_plan *plan, const found_list *found)
{
    const struct inputs *inputs = &plan->comparison.inputs;
    FOR_EACH(source, &inputs->sources) {
        struct found_file file = {0};
        if (!source->is_project && !source->is_switches && !source->is_of_rule &&
            !is_being_imported(source, found))
            found_add_source(&file, source, plan->comparison.files);
        add_existing(plan, NULL, file);
    }
    const struct own_file *main_file = &inputs->profile.main_file;
    FOR_EACH_MEMBER(rule, node_get(main_file->root, "folders")) {
        const char *folder = folder_of_rule(plan, rule);
        table_put(&plan->rules, text_of(folder), rule);
        add_existing(plan, folder, own_entries(plan, main_file->path, rule->value));
    }
}

static bool has_entry_from(const struct planned_server *server, const struct found_file *file)
{
    return server->from.count > 0 && server->from.items[server->from.count - 1].file == file;
}

/* Finds an equal server, by preference of the same name. Two entries of one file stay two. */
static struct planned_server *equal_server(struct import_plan *plan, struct imported_entry imported,
                                           const char *folder, const char *identity)
{
    struct planned_server *server =
        server_named(plan, folder, text_string(imported.server->entry->name));
    if (has_identity(server, identity))
        return server;
    FOR_EACH(position, servers_like(plan, folder, identity)) {
        server = &plan->servers.items[*position];
        if (!plan->keeps_names && has_identity(server, identity) &&
            !has_entry_from(server, imported.file))
            return server;
    }
    return NULL;
}

static const char *free_name(const struct import_plan *plan, struct imported_entry imported,
                             const char *folder)
{
    const char *own = text_string(imported.server->entry->name);
    const char *client = imported.file->client ? imported.file->client->name : "imported";
    const char *name = own;
    for (unsigned attempt = 1; server_named(plan, folder, name); attempt++)
        name =
            attempt == 1 ? format("%s-%s", own, client) : format("%s-%s-%u", own, client, attempt);
    return name;
}

static bool reads_shell(const struct import_plan *plan, const struct found_file *file)
{
    return !plan->keeps_names && !file->is_source;
}

static const struct result *context_for(const struct import_plan *plan,
                                        const struct found_file *file)
{
    return reads_shell(plan, file) ? &plan->clients_view : &plan->comparison;
}

static json_t *convert(const struct import_plan *plan, struct secret_extractor *extractor,
                       struct imported_entry imported)
{
    struct found_server *found = imported.server;
    const struct result *context = context_for(plan, imported.file);
    struct conversion conversion = {
        {context->request, &context->inputs, context->files, found->entry},
        extractor,
        reads_shell(plan, imported.file)};
    json_t *entry = convert_entry(&conversion);
    if (conversion.needs_editor)
        found->stays_because =
            format("only its client knows the value of %s", conversion.needs_editor);
    if ((found->entry->dialect->syntax & SYNTAX_COMMANDS) && strstr(json_line(entry), "$("))
        found->stays_because = "its client runs the $(...) in it, which mcpconf never does";
    return entry;
}

static void merge_settings(json_t *entry, json_t *more)
{
    json_object_update_missing(json_object_get(entry, "clients"), json_object_get(more, "clients"));
    json_object_update_missing(entry, more);
}

static void place_entry(struct import_plan *plan, struct imported_entry imported)
{
    struct found_server *found = imported.server;
    const struct text name = found->entry->name;
    const char *folder = real_folder(plan, found->folder);
    const char *identity = server_identity(context_for(plan, imported.file), found->entry);
    if (plan->replaces)
        table_put(&plan->by_name, in_folder(folder, text_string(name)), NULL);
    struct planned_server *server =
        identity ? equal_server(plan, imported, folder, identity) : NULL;
    if (!identity || memchr(name.data, '\0', name.size))
        found->problem = "it cannot be resolved";
    else if (!server && plan->keeps_names && server_named(plan, folder, text_string(name)))
        found->problem = "there is another server of that name; replace it with --force, or "
                         "`mcpconf rm` it first";
    if (found->problem)
        return;
    if (!server) {
        server = add_server(plan, folder, free_name(plan, imported, folder));
        server->entry = json_object();
        server->is_off = true;
        set_identity(plan, server, identity);
    }
    convert(plan, server->entry ? &plan->extractor : extractor_for_trial(), imported);
    if (server->entry)
        server->is_off &= found->is_off;
    else if (server->is_off && !found->is_off)
        found->stays_because = "it is disabled in mcpconf";
    *VECTOR_ADD(&server->from) = imported;
}

void plan_make(struct import_plan *plan, const struct result *result, found_list *found)
{
    plan->comparison = comparison_context(result);
    plan->extractor.inputs = &plan->comparison.inputs;
    add_profile(plan, found);
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            extractor_reserve_names(&plan->extractor, server->entry);
    plan->extractor.shadowed = shadowed_among(&plan->extractor.reserved, result, &plan->history);
    plan->clients_view = context_without(&plan->comparison, &plan->extractor.shadowed);
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem)
                place_entry(plan, (struct imported_entry){file, server});
    /* Converting again finds a secret under a harmless key, if a later entry has given it away. */
    FOR_EACH(server, &plan->servers) {
        if (!server->entry)
            continue;
        FOR_EACH(imported, &server->from)
            merge_settings(server->entry, convert(plan, &plan->extractor, *imported));
        entry_set(server->entry, "enabled", server->is_off ? json_false() : NULL);
    }
}

static const char *rule_key(const struct import_plan *plan, const char *folder)
{
    const struct member *rule = table_get(&plan->rules, text_of(folder));
    return rule ? text_string(rule->key) : path_with_tilde(folder, user_home_of(plan));
}

/* A server that is there already gets them too: an earlier run may have ended between the files. */
static void write_switches(const struct import_plan *plan, const struct planned_server *server,
                           struct saved_file *main_file)
{
    FOR_EACH(imported, &server->from)
        FOR_EACH(project, &imported->server->off_in) {
            const char *folder = real_folder(plan, *project);
            const struct member *rule = table_get(&plan->rules, text_of(folder));
            const struct node *enabled = rule ? node_get(rule->value, "enable") : NULL;
            if (!node_lists(enabled, text_of(server->name)) &&
                !text_is(node_text(enabled), server->name))
                edit_add_item(main_file, NAMES("folders", rule_key(plan, folder), "disable"),
                              server->name);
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

/* Adds each new server among the written entries to `proved`, if it resolves as it did before. */
static void prove(const struct import_plan *plan, const struct result *comparison,
                  const char *folder, struct found_file written, struct table *proved)
{
    FOR_EACH(found, &written.servers) {
        const struct planned_server *server =
            server_named(plan, folder, text_string(found->entry->name));
        if (server && server->entry && !found->problem &&
            has_identity(server, server_identity(comparison, found->entry)))
            table_put(proved, in_folder(folder, server->name), server);
    }
}

static const char *first_unproved(const struct import_plan *plan, struct saved_file *own_file,
                                  struct saved_file *main_file)
{
    const struct result comparison = context_with_secrets(plan);
    struct table proved = {0};
    prove(plan, &comparison, NULL, own_entries(plan, own_file->path, edit_root(own_file)), &proved);
    FOR_EACH_MEMBER(rule, node_get(edit_root(main_file), "folders"))
        prove(plan, &comparison, folder_of_rule(plan, rule),
              own_entries(plan, main_file->path, rule->value), &proved);
    if (own_file->fault.cause || main_file->fault.cause)
        return NULL;
    FOR_EACH(server, &plan->servers)
        if (server->entry && !table_get(&proved, in_folder(server->folder, server->name)))
            return server->name;
    return NULL;
}

const char *plan_write(struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file)
{
    FOR_EACH(server, &plan->servers)
        if (server->entry && server->folder)
            edit_put(main_file,
                     NAMES("folders", rule_key(plan, server->folder), "mcp_servers", server->name),
                     server->entry);
        else if (server->entry)
            edit_put(own_file, NAMES("mcp_servers", server->name), server->entry);
    FOR_EACH(server, &plan->servers)
        write_switches(plan, server, main_file);
    return first_unproved(plan, own_file, main_file);
}
