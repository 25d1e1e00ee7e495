#include "core/import/plan.h"

#include "core/adapter/rewrite.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/edit.h"
#include "core/import/compare.h"
#include "core/import/convert.h"
#include "core/parse/document.h"
#include "core/secrets/secret.h"

static const char *user_home_of(const struct import_plan *plan)
{
    return environment_home(&plan->probe.request->surroundings.environment);
}

static const char *real_folder(const char *folder, const char *user_home)
{
    const char *path = folder ? path_expand_home(folder, user_home) : NULL;
    return path && path_is_absolute(path) ? folder_canonical(path, &(struct files){0}) : path;
}

const char *rule_key_for(const struct node *root, const char *folder, const char *user_home)
{
    FOR_EACH_MEMBER(rule, node_get(root, "folders"))
        if (strcmp(real_folder(text_string(rule->key), user_home),
                   real_folder(folder, user_home)) == 0)
            return text_string(rule->key);
    return path_with_tilde(folder, user_home);
}

static bool is_in(const struct home_server *server, const char *folder)
{
    return server->folder && folder ? strcmp(server->folder, folder) == 0
                                    : server->folder == folder;
}

static struct home_server *named(const struct import_plan *plan, const char *name,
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
    found_add_source(&file, source, plan->probe.files);
    FOR_EACH(found, &file.servers) {
        const char *name = text_string(found->entry->name);
        struct home_server *server = named(plan, name, folder);
        lifter_reserve_names(&plan->lifter, found->entry);
        if (!server)
            server = VECTOR_ADD(&plan->servers);
        /* One that is not whole changes an earlier one. */
        *server = (struct home_server){name, folder,
                                       found->problem ? server->likeness
                                                      : likeness_of(&plan->probe, found->entry),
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
    plan->probe = likeness_probe(result);
    plan->lifter.inputs = &plan->probe.inputs;
    const struct own_file *homes = &result->inputs.profile.home_file;
    FOR_EACH(source, &result->inputs.sources)
        if (!source->is_project && !source->is_switches && !source->is_of_rule &&
            !is_being_imported(source, found))
            add_existing(plan, source, NULL);
    FOR_EACH_MEMBER(rule, node_get(homes->root, "folders")) {
        const struct source source = {homes->path,
                                      .root = node_or_empty(node_get(rule->value, "mcp_servers")),
                                      .is_own = true};
        add_existing(plan, arena_copy(&source, sizeof source),
                     real_folder(text_string(rule->key), user_home_of(plan)));
    }
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            lifter_reserve_names(&plan->lifter, server->entry);
}

static bool has_arrival_from(const struct home_server *server, const struct found_file *file)
{
    FOR_EACH(arrival, &server->from)
        if (arrival->file == file)
            return true;
    return false;
}

/* Of the same name if there is one. Two entries of one file stay two. */
static struct home_server *alike(const struct import_plan *plan, struct arrival arrival,
                                 const char *folder, const json_t *likeness)
{
    struct home_server *found = named(plan, text_string(arrival.server->entry->name), folder);
    if (found && json_equal(found->likeness, likeness))
        return found;
    FOR_EACH(server, &plan->servers)
        if (!plan->keeps_names && is_in(server, folder) && json_equal(server->likeness, likeness) &&
            !has_arrival_from(server, arrival.file))
            return server;
    return NULL;
}

static const char *free_name(const struct import_plan *plan, struct arrival arrival,
                             const char *folder)
{
    const char *own = text_string(arrival.server->entry->name);
    const char *client = arrival.file->client ? arrival.file->client->name : "imported";
    const char *name = own;
    for (unsigned attempt = 1; named(plan, name, folder); attempt++)
        name =
            attempt == 1 ? format("%s-%s", own, client) : format("%s-%s-%u", own, client, attempt);
    return name;
}

static json_t *convert(const struct import_plan *plan, struct lifter *lifter,
                       struct found_server *found)
{
    struct conversion conversion = {
        {plan->probe.request, &plan->probe.inputs, plan->probe.files, found->entry}, lifter};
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

static void place(struct import_plan *plan, struct arrival arrival)
{
    struct found_server *found = arrival.server;
    const char *folder = real_folder(found->folder, user_home_of(plan));
    json_t *likeness = likeness_of(&plan->probe, found->entry);
    struct home_server *server = alike(plan, arrival, folder, likeness);
    const char *name = server ? server->name : free_name(plan, arrival, folder);
    if (!likeness || strlen(name) < found->entry->name.size)
        found->problem = "it cannot be resolved";
    else if (plan->keeps_names && !text_is(found->entry->name, name))
        found->problem = "there is another server of that name; `mcpconf rm` it first";
    if (found->problem)
        return;
    if (!server) {
        server = VECTOR_ADD(&plan->servers);
        *server = (struct home_server){name, folder, likeness, json_object(), .is_off = true};
    }
    if (server->entry) {
        merge_settings(server->entry, convert(plan, &plan->lifter, found));
        server->is_off &= found->is_off;
    } else {
        convert(plan, &(struct lifter){plan->lifter.inputs}, found);
        if (server->is_off && !found->is_off)
            found->stays_because = "it is disabled in mcpconf";
    }
    *VECTOR_ADD(&server->from) = arrival;
}

bool plan_finds_literal_secret(const struct import_plan *plan, const found_list *found)
{
    struct lifter lifter = {plan->lifter.inputs};
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem)
                convert(plan, &lifter, arena_copy(server, sizeof *server));
    FOR_EACH(lifted, &lifter.secrets)
        if (lifted->value.data)
            return true;
    return false;
}

void plan_place(struct import_plan *plan, found_list *found)
{
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem && !file->is_backup)
                place(plan, (struct arrival){file, server});
    /* Again, now that all secrets are known, for one that an earlier string held under no telling
     * name. */
    FOR_EACH(server, &plan->servers) {
        if (!server->entry)
            continue;
        server->entry = json_object();
        FOR_EACH(arrival, &server->from)
            merge_settings(server->entry, convert(plan, &plan->lifter, arrival->server));
        entry_set(server->entry, "enabled", server->is_off ? json_false() : NULL);
    }
}

static const char *const *path_of(const struct import_plan *plan, struct saved_file *homes,
                                  const struct home_server *server)
{
    const char *rule =
        server->folder ? rule_key_for(edit_root(homes), server->folder, user_home_of(plan)) : NULL;
    const char *const path[] = {"folders", rule, "mcp_servers", server->name, NULL};
    return (const char *const *)arena_copy(path, sizeof path) + (rule ? 0 : 2);
}

/* As the profile will be once the secrets are stored. */
static struct result probe_with_secrets(const struct import_plan *plan)
{
    struct result probe = plan->probe;
    probe.inputs.secrets.object = json_copy(probe.inputs.secrets.object);
    FOR_EACH(lifted, &plan->lifter.secrets) {
        const struct secret secret = {
            lifted->name, {probe.inputs.profile.home_file.path}, &file_manager,
            lifted->file, .user_home = user_home_of(plan),       .value = lifted->value};
        if (lifted->is_new)
            table_put(&probe.inputs.secrets, text_of(lifted->name),
                      arena_copy(&secret, sizeof secret));
    }
    return probe;
}

static bool reads_back(const struct result *probe, const char *path, const struct member *written,
                       const json_t *likeness)
{
    struct node *servers = node_new(NODE_MAP, 0, text_of(""));
    node_add(servers, *written);
    struct found_file file = {0};
    const struct source source = {path, .root = servers, .is_own = true};
    found_add_source(&file, &source, probe->files);
    return !file.servers.items->problem &&
           json_equal(likeness_of(probe, file.servers.items->entry), likeness);
}

const char *plan_write(struct import_plan *plan, struct saved_file *profiles,
                       struct saved_file *homes)
{
    const struct result probe = probe_with_secrets(plan);
    FOR_EACH(server, &plan->servers) {
        if (!server->entry)
            continue;
        struct saved_file *file = server->folder ? homes : profiles;
        const char *const *path = path_of(plan, homes, server);
        edit_put(file, path, server->entry);
        const struct member *written = edit_find(edit_root(file), path);
        if (!file->fault.cause &&
            (!written || !reads_back(&probe, file->path, written, server->likeness)))
            return server->name;
    }
    return NULL;
}
