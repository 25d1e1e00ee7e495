#include "cli/commands/table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/base/path.h"

static struct {
    bool here;
} options;

static enum exit_status explain_absence(const struct config_edit *config, const char *name)
{
    const struct server *server = server_named(config->result, name);
    if (!server)
        return STATUS_FAILED;
    const struct source *source = server->entry->source;
    const char *cure = format("edit that file, or run: mcpconf disable%s %s",
                              source->is_project ? " --here" : "", path_quoted(name));
    if (source->is_of_rule)
        cure = "run this with --here, in the folder of that rule";
    else if (source->is_own && strcmp(source->path, config->own->path) == 0)
        cure = "run this without --here, or use `mcpconf disable --here`";
    return complain("\"%s\" comes from %s; %s", name, position_label(server->entry->at), cure);
}

static enum exit_status command_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    struct saved_file *file = options.here ? config.main : config.own;
    const char *const whole_path[] = {"folders", config_rule_key(&config, config_here(&config)),
                                      "mcp_servers", name, NULL};
    const char *const *path = whole_path + (options.here ? 0 : 2);
    const struct member *entry = edit_find(edit_root(file), path);
    /* Removing a mere switch would bring the server back. */
    if (!entry || (entry->value->members.count == 1 && node_get(entry->value, "enabled")))
        return explain_absence(&config, name);
    edit_remove_and_prune(file, path);
    if (config_save(&config) != STATUS_OK)
        return STATUS_FAILED;
    say("Removed \"%s\" from %s. Any secret of its stays; see `mcpconf secret ls`.", name,
        config_label(&config, file->path));
    return STATUS_OK;
}

static const struct flag flags[] = {PROFILE_FLAG, {"here", .on = &options.here}, {0}};

const struct command rm_command = {
    .name = "rm",
    .synopsis = "NAME [--here] [--profile NAME]",
    .summary = "remove a server",
    .run = command_rm,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
};
