#include "core/link/planned.h"

#include "core/base/path.h"
#include "core/resolve/layers.h"
#include "core/resolve/shape.h"

bool plan_links(const struct import_plan *plan)
{
    return plan->aim == AIM_LINK || plan->aim == AIM_LINK_AND_SHARE;
}

static const char *user_home_of(const struct import_plan *plan)
{
    return environment_home(&plan->comparison.request->process.environment);
}

const char *plan_real_folder(const struct import_plan *plan, const char *folder)
{
    const char *path = folder ? path_expand_home(folder, user_home_of(plan)) : NULL;
    return path && path_is_absolute(path) ? folder_canonical(path, plan->comparison.files) : path;
}

const char *plan_folder_of_rule(const struct import_plan *plan, const struct member *rule)
{
    return plan_real_folder(plan, folder_rule_path(rule->key, user_home_of(plan)));
}

/* A key for one of the plan's tables. */
static struct text in_folder(const char *folder, const char *text)
{
    return text_of(format("%zu %s%s", folder ? strlen(folder) + 1 : 0, folder ? folder : "", text));
}

static struct planned_server *server_in(const struct import_plan *plan, const struct table *table,
                                        struct text key)
{
    const size_t *position = table_get(table, key);
    return position ? &plan->servers.items[*position] : NULL;
}

struct planned_server *plan_server_named(const struct import_plan *plan, const char *folder,
                                         const char *name)
{
    return server_in(plan, &plan->by_name, in_folder(folder, name));
}

struct planned_server *plan_server_at(const struct import_plan *plan, const char *folder,
                                      const char *url)
{
    return url ? server_in(plan, &plan->by_url, in_folder(folder, url)) : NULL;
}

static position_list *positions_like(struct import_plan *plan, const char *folder,
                                     const char *identity)
{
    return table_slot(&plan->by_identity, in_folder(folder, identity), sizeof(position_list));
}

const position_list *plan_servers_like(struct import_plan *plan, const char *folder,
                                       const char *identity)
{
    return positions_like(plan, folder, identity);
}

struct planned_server *plan_add_server(struct import_plan *plan, const char *folder,
                                       const char *name, struct match_key match_key)
{
    const size_t *position = arena_copy(&plan->servers.count, sizeof *position);
    table_put(&plan->by_name, in_folder(folder, name), position);
    if (match_key.url && !plan_server_at(plan, folder, match_key.url))
        table_put(&plan->by_url, in_folder(folder, match_key.url), position);
    position_list *equals =
        match_key.identity ? positions_like(plan, folder, match_key.identity) : NULL;
    if (equals)
        *VECTOR_ADD(equals) = *position;
    struct planned_server *server = VECTOR_ADD(&plan->servers);
    *server = (struct planned_server){name, folder, match_key};
    return server;
}

bool planned_has_identity(const struct planned_server *server, const char *identity)
{
    return server && server->match_key.identity && identity &&
           strcmp(server->match_key.identity, identity) == 0;
}

bool planned_comes_from(const struct planned_server *server, const struct client *client)
{
    FOR_EACH(imported, &server->from)
        if (imported->client == client)
            return true;
    return false;
}

static struct source own_source(const char *path, const struct node *holder)
{
    return (struct source){path, .root = node_or_empty(node_get(holder, "mcp_servers")),
                           .is_own = true};
}

struct found_file plan_own_entries(const struct import_plan *plan, const char *path,
                                   const struct node *holder)
{
    const struct source source = own_source(path, holder);
    struct found_file file = {0};
    found_add_source(&file, arena_copy(&source, sizeof source), plan->comparison.files);
    return file;
}

/* An entry that is switched off has not been given its shape yet. */
static bool normalise_layers(struct entry *entry, enum shape shape)
{
    return shape_normalise(entry->node, shape, &entry->node, &(struct fault){0}) &&
           (!entry->change || normalise_layers((struct entry *)entry->change, SHAPE_CHANGE));
}

static void add_existing(struct import_plan *plan, const char *folder, struct entry *entry)
{
    extractor_reserve_names(&plan->extractor, entry);
    for (const struct entry *layer = entry->change; layer; layer = layer->change)
        extractor_reserve_names(&plan->extractor, layer);
    const struct server resolved = normalise_layers(entry, SHAPE_WHOLE)
                                       ? resolve_alone(&plan->comparison, entry)
                                       : (struct server){entry};
    struct planned_server *server = plan_add_server(plan, folder, text_string(entry->name),
                                                    match_key_of(&plan->comparison, &resolved));
    server->is_off = entry->status == SERVER_DISABLED;
    server->existing = resolved.fields ? arena_copy(&resolved, sizeof resolved) : NULL;
}

static void add_sources(struct import_plan *plan, const char *folder, const source_list *sources)
{
    const entry_list entries =
        entries_collect(sources, &plan->comparison.inputs.workspace, plan->comparison.files,
                        &(struct findings){.unlisted = 0});
    FOR_EACH(entry, &entries)
        add_existing(plan, folder, *entry);
}

static bool is_being_imported(const struct source *source, const found_list *found)
{
    FOR_EACH(file, found)
        if (source->real_path && strcmp(file->real_path, source->real_path) == 0)
            return true;
    return false;
}

void plan_add_profile(struct import_plan *plan, const found_list *found)
{
    const struct inputs *inputs = &plan->comparison.inputs;
    source_list sources = {0};
    FOR_EACH(source, &inputs->sources)
        if (!source->is_project && !source->is_switches && !source->is_of_rule &&
            !is_being_imported(source, found))
            *VECTOR_ADD(&sources) = *source;
    add_sources(plan, NULL, &sources);

    const struct own_file *main_file = &inputs->profile.main_file;
    FOR_EACH_MEMBER(rule, node_get(main_file->root, "folders")) {
        const char *folder = plan_folder_of_rule(plan, rule);
        table_put(&plan->rules, text_of(folder), rule);
        sources = (source_list){0};
        *VECTOR_ADD(&sources) = own_source(main_file->path, rule->value);
        add_sources(plan, folder, &sources);
    }
}
