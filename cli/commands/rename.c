/* Folder rules hold for every profile, so a server's name changes in the whole home folder. */
#include "core/edit/rename.h"
#include "cli/commands/command_table.h"
#include "cli/edit/login_rename.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/link/found.h"

typedef VECTOR(struct saved_file *) file_list;

struct rename {
    struct config_edit config;
    const char *name, *new_name;
    file_list files; /* each profile's mcpconf.yaml, with the home folder's last */
};

static const struct name_place *name_places(void)
{
    static const char *const paths[][4] = {
        {"mcp_servers"},
        {"folders", "*", "mcp_servers"},
        {"folders", "*", "enable"},
        {"folders", "*", "disable"},
        {"secrets", "*", "servers"},
    };
    static const struct name_place places[] = {{paths[0], .is_key = true},
                                               {paths[1], .is_key = true},
                                               {paths[2]},
                                               {paths[3]},
                                               {paths[4]},
                                               {0}};
    return places;
}

static file_list own_files(struct config_edit *config)
{
    const char *home = config->result->inputs.profile.config_home;
    const string_list profiles = profile_names(home);
    file_list files = {0};
    for (size_t i = 1; i < profiles.count; i++) {
        const struct saved_file file =
            saved_open(format("%s/profiles/%s/" OWN_FILE_NAME, home, profiles.items[i]));
        const bool is_in_force = strcmp(file.path, config->own->path) == 0;
        *VECTOR_ADD(&files) = is_in_force ? config->own : arena_copy(&file, sizeof file);
    }
    *VECTOR_ADD(&files) = config->main;
    return files;
}

static bool has_entry(struct saved_file *file, const char *name)
{
    FOR_EACH_MEMBER(rule, node_get(edit_root(file), "folders"))
        if (node_get(node_get(rule->value, "mcp_servers"), name))
            return true;
    return node_get(node_get(edit_root(file), "mcp_servers"), name) != NULL;
}

/* The path of the first mcpconf.yaml with an entry of that name, or NULL. */
static const char *own_file_with(const struct rename *rename, const char *name)
{
    FOR_EACH(file, &rename->files)
        if (has_entry(*file, name))
            return (*file)->path;
    return NULL;
}

/* The same for the profiles' config.yaml and mcp.json, which are not ours to edit. */
static const char *other_source_with(const struct rename *rename, const char *name)
{
    struct files *files = rename->config.result->files;
    FOR_EACH(file, &rename->files) {
        const char *path = profile_source_in(path_parent((*file)->path), files);
        const struct found_file source =
            path ? found_in_file(path, NULL, (struct text){0}, files) : (struct found_file){0};
        FOR_EACH(server, &source.servers)
            if (text_is(server->entry->name, name))
                return path;
    }
    return NULL;
}

/* The path of the trusted project file here, if it has an entry of that name. */
static const char *project_with(const struct rename *rename, const char *name)
{
    FOR_EACH(server, &rename->config.result->servers)
        for (const struct entry *layer = server->entry; layer; layer = layer->change)
            if (text_is(layer->name, name) && layer->source->is_project)
                return layer->source->path;
    return NULL;
}

static enum exit_status check_names(const struct rename *rename)
{
    const char *foreign = other_source_with(rename, rename->name);
    if (!foreign && !own_file_with(rename, rename->name)) {
        const struct server *server = server_named(rename->config.result, rename->name);
        if (!server)
            return STATUS_FAILED;
        foreign = server->entry->source->path;
    }
    if (foreign)
        return complain("\"%s\" comes from %s, which mcpconf does not edit; rename it there",
                        rename->name, foreign);
    const char *taken = own_file_with(rename, rename->new_name);
    taken = taken ? taken : other_source_with(rename, rename->new_name);
    taken = taken ? taken : project_with(rename, rename->new_name);
    return taken ? complain("%s has a server \"%s\" already", taken, rename->new_name) : STATUS_OK;
}

/* Every file is checked before the first is written. */
static enum exit_status change_files(struct rename *rename, string_list *changed)
{
    FOR_EACH(file, &rename->files) {
        edit_rename(*file, name_places(), rename->name, rename->new_name);
        const struct fault fault = saved_check(*file);
        if (fault.cause)
            return complain_of_file((*file)->path, fault);
        if (saved_is_changed(*file))
            string_list_add(changed, config_label(&rename->config, (*file)->path));
    }
    FOR_EACH(file, &rename->files) {
        const bool is_open = *file == rename->config.own || *file == rename->config.main;
        const struct fault fault = is_open ? (struct fault){0} : saved_write(*file);
        if (fault.cause)
            return complain_of_file((*file)->path, fault);
    }
    return config_save(&rename->config);
}

static enum exit_status command_rename(const struct invocation *invocation)
{
    struct rename rename = {.name = invocation->arguments.items[0],
                            .new_name = invocation->arguments.items[1]};
    if (!rename.new_name[0] || strcmp(printable(rename.new_name), rename.new_name) != 0)
        return complain_of_usage("the new name must be printable UTF-8");
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &rename.config))
        return STATUS_FAILED;
    rename.files = own_files(&rename.config);
    string_list changed = {0};
    if (check_names(&rename) != STATUS_OK || change_files(&rename, &changed) != STATUS_OK)
        return STATUS_FAILED;
    say("Renamed \"%s\" to \"%s\" in %s.", rename.name, rename.new_name, join(&changed, ", "));
    if (project_with(&rename, rename.name))
        say("%s still has the old name.", project_with(&rename, rename.name));
    say("A client's own rules go by the name, so change any that allow or deny its tools.");
    return logins_rename(&rename.config, rename.name, rename.new_name);
}

static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    return invocation->arguments.count > 0 || complete_servers(invocation, candidates);
}

const struct command rename_command = {
    .name = "rename",
    .synopsis = "OLD NEW",
    .summary = "rename a server in every profile, with its rules, bindings and logins",
    .run = command_rename,
    .fewest_arguments = 2,
    .most_arguments = 2,
    .complete = complete_arguments,
};
