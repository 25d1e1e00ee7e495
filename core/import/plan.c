#include "core/import/plan.h"

#include "core/adapter/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/edit.h"
#include "core/import/compare.h"
#include "core/import/convert.h"
#include "core/parse/document.h"
#include "core/secrets/secret.h"

static const char *user_home_of(const struct import_plan *plan)
{
    return environment_home(&plan->comparison.request->process.environment);
}

static const char *real_folder(const char *folder, const char *user_home)
{
    const char *path = folder ? path_expand_home(folder, user_home) : NULL;
    return path && path_is_absolute(path) ? folder_canonical(path, &(struct files){0}) : path;
}

static bool is_in(const struct planned_server *server, const char *folder)
{
    return server->folder && folder ? strcmp(server->folder, folder) == 0
                                    : server->folder == folder;
}

static struct planned_server *server_named(const struct import_plan *plan, const char *name,
                                           const char *folder)
{
    FOR_EACH(server, &plan->servers)
        if (is_in(server, folder) && strcmp(server->name, name) == 0)
            return server;
    return NULL;
}

static void add_existing(struct import_plan *plan, const struct source *source, const char *folder)
{
    struct found_file file = {0};
    found_add_source(&file, source, plan->comparison.files);
    FOR_EACH(found, &file.servers) {
        const char *name = text_string(found->entry->name);
        struct planned_server *server = server_named(plan, name, folder);
        extractor_reserve_names(&plan->extractor, found->entry);
        if (!server)
            server = VECTOR_ADD(&plan->servers);
        /* An incomplete entry only changes an earlier one, whose identity stays. */
        *server = (struct planned_server){
            name, folder,
            found->problem ? server->identity : server_identity(&plan->comparison, found->entry),
            .is_off = found->is_off};
    }
}

static bool is_being_imported(const struct source *source, const found_list *found)
{
    FOR_EACH(file, found)
        if (source->real_path && strcmp(file->real_path, source->real_path) == 0)
            return true;
    return false;
}

void plan_begin(struct import_plan *plan, const struct result *result, const found_list *found)
{
    plan->comparison = comparison_context(result);
    plan->extractor.inputs = &plan->comparison.inputs;
    const struct own_file *main_file = &result->inputs.profile.main_file;
    FOR_EACH(source, &result->inputs.sources)
        if (!source->is_project && !source->is_switches && !source->is_of_rule &&
            !is_being_imported(source, found))
            add_existing(plan, source, NULL);
    FOR_EACH_MEMBER(rule, node_get(main_file->root, "folders")) {
        const struct source source = {main_file->path,
                                      .root = node_or_empty(node_get(rule->value, "mcp_servers")),
                                      .is_own = true};
        add_existing(
            plan, arena_copy(&source, sizeof source),
            real_folder(folder_rule_path(rule->key, user_home_of(plan)), user_home_of(plan)));
    }
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            extractor_reserve_names(&plan->extractor, server->entry);
}

static bool has_entry_from(const struct planned_server *server, const struct found_file *file)
{
    FOR_EACH(imported, &server->from)
        if (imported->file == file)
            return true;
    return false;
}

/* Finds an equal server, by preference of the same name. Two entries of one file stay two. */
static struct planned_server *equal_server(const struct import_plan *plan,
                                           struct imported_entry imported, const char *folder,
                                           const json_t *identity)
{
    struct planned_server *found =
        server_named(plan, text_string(imported.server->entry->name), folder);
    if (found && json_equal(found->identity, identity))
        return found;
    FOR_EACH(server, &plan->servers)
        if (!plan->keeps_names && is_in(server, folder) && json_equal(server->identity, identity) &&
            !has_entry_from(server, imported.file))
            return server;
    return NULL;
}

static const char *free_name(const struct import_plan *plan, struct imported_entry imported,
                             const char *folder)
{
    const char *own = text_string(imported.server->entry->name);
    const char *client = imported.file->client ? imported.file->client->name : "imported";
    const char *name = own;
    for (unsigned attempt = 1; server_named(plan, name, folder); attempt++)
        name =
            attempt == 1 ? format("%s-%s", own, client) : format("%s-%s-%u", own, client, attempt);
    return name;
}

static json_t *convert(const struct import_plan *plan, struct secret_extractor *extractor,
                       struct found_server *found)
{
    struct conversion conversion = {
        {plan->comparison.request, &plan->comparison.inputs, plan->comparison.files, found->entry},
        extractor};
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
    const char *folder = real_folder(found->folder, user_home_of(plan));
    json_t *identity = server_identity(&plan->comparison, found->entry);
    struct planned_server *server = equal_server(plan, imported, folder, identity);
    const char *name = server ? server->name : free_name(plan, imported, folder);
    if (!identity || strlen(name) < found->entry->name.size)
        found->problem = "it cannot be resolved";
    else if (plan->keeps_names && !text_is(found->entry->name, name))
        found->problem = "there is another server of that name; `mcpconf rm` it first";
    if (found->problem)
        return;
    if (!server) {
        server = VECTOR_ADD(&plan->servers);
        *server = (struct planned_server){name, folder, identity, json_object(), .is_off = true};
    }
    if (server->entry) {
        merge_settings(server->entry, convert(plan, &plan->extractor, found));
        server->is_off &= found->is_off;
    } else {
        convert(plan, &(struct secret_extractor){plan->extractor.inputs}, found);
        if (server->is_off && !found->is_off)
            found->stays_because = "it is disabled in mcpconf";
    }
    *VECTOR_ADD(&server->from) = imported;
}

bool plan_finds_literal_secret(const struct import_plan *plan, const found_list *found)
{
    struct secret_extractor extractor = {plan->extractor.inputs};
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem)
                convert(plan, &extractor, arena_copy(server, sizeof *server));
    FOR_EACH(extracted, &extractor.secrets)
        if (extracted->value.data)
            return true;
    return false;
}

void plan_place(struct import_plan *plan, found_list *found)
{
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem && !file->is_backup)
                place_entry(plan, (struct imported_entry){file, server});
    /* A second pass finds a secret under a harmless key, if a later entry has given it away. */
    FOR_EACH(server, &plan->servers) {
        if (!server->entry)
            continue;
        server->entry = json_object();
        FOR_EACH(imported, &server->from)
            merge_settings(server->entry, convert(plan, &plan->extractor, imported->server));
        entry_set(server->entry, "enabled", server->is_off ? json_false() : NULL);
    }
}

static const char *const *path_of(const struct import_plan *plan, struct saved_file *main_file,
                                  const struct planned_server *server)
{
    const char *rule = server->folder
                           ? rule_key_for(edit_root(main_file), server->folder, user_home_of(plan))
                           : NULL;
    const char *const path[] = {"folders", rule, "mcp_servers", server->name, NULL};
    return (const char *const *)arena_copy(path, sizeof path) + (rule ? 0 : 2);
}

/* The context as it will be once the new secrets are stored. */
static struct result context_with_secrets(const struct import_plan *plan)
{
    struct result comparison = plan->comparison;
    comparison.inputs.secrets.object = json_copy(comparison.inputs.secrets.object);
    FOR_EACH(extracted, &plan->extractor.secrets) {
        const struct secret secret = {extracted->name,
                                      {comparison.inputs.profile.main_file.path},
                                      &file_manager,
                                      extracted->file,
                                      .user_home = user_home_of(plan),
                                      .value = extracted->value};
        if (extracted->is_new)
            table_put(&comparison.inputs.secrets, text_of(extracted->name),
                      arena_copy(&secret, sizeof secret));
    }
    return comparison;
}

static bool reads_back(const struct result *comparison, const char *path,
                       const struct member *written, const json_t *identity)
{
    struct node *servers = node_new(NODE_MAP, 0, text_of(""));
    node_add(servers, *written);
    struct found_file file = {0};
    const struct source source = {path, .root = servers, .is_own = true};
    found_add_source(&file, &source, comparison->files);
    return !file.servers.items->problem &&
           json_equal(server_identity(comparison, file.servers.items->entry), identity);
}

const char *plan_write(struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file)
{
    const struct result comparison = context_with_secrets(plan);
    FOR_EACH(server, &plan->servers) {
        if (!server->entry)
            continue;
        struct saved_file *file = server->folder ? main_file : own_file;
        const char *const *path = path_of(plan, main_file, server);
        edit_put(file, path, server->entry);
        const struct member *written = edit_find(edit_root(file), path);
        if (!file->fault.cause &&
            (!written || !reads_back(&comparison, file->path, written, server->identity)))
            return server->name;
    }
    return NULL;
}
