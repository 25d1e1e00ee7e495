#include "cli/commands/command_table.h"
#include "cli/edit/secret_list.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/edit/yaml_comments.h"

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

static struct saved_file *file_to_edit(const struct config_edit *config)
{
    return options.here ? config->main : config->own;
}

/* Removing a switch or a filter would leave the server, and give it more than before. */
static bool is_mere_change(const struct config_edit *config, const struct saved_file *file,
                           const struct member *written)
{
    FOR_EACH(server, &config->result->servers)
        for (const struct entry *change = server->entry->change; change; change = change->change)
            if (text_equals(change->name, written->key) && change->at.line == written->line &&
                strcmp(change->at.file, file->path) == 0)
                return true;
    return false;
}

static enum exit_status remove_entries(struct config_edit *config, const string_list *names)
{
    struct saved_file *file = file_to_edit(config);
    const char *rule = config_rule_key(config, config_here(config));
    const size_t first = options.here ? 0 : 2;
    const struct node *root = edit_root(file);
    FOR_EACH(name, names) {
        const struct member *entry =
            edit_find(root, NAMES("folders", rule, "mcp_servers", *name) + first);
        if (!entry || is_mere_change(config, file, entry))
            return explain_absence(config, *name);
    }
    edit_remove_comments(file, NAMES("folders", rule, "mcp_servers") + first, names);
    FOR_EACH(name, names)
        edit_remove_and_prune(file, NAMES("folders", rule, "mcp_servers", *name) + first);
    return config_save(config);
}

/* Another profile or folder may still use these, so they are only pointed out. */
static void tell_of_leftovers(const struct config_edit *config, const struct server *server)
{
    struct table told = {0};
    FOR_EACH(use, &server->uses)
        if (secret_is_stored(config, use->name) && !table_get(&told, text_of(use->name))) {
            table_put(&told, text_of(use->name), use);
            say("The secret %s stays. If nothing else needs it: mcpconf secret rm %s --profile %s",
                use->name, path_quoted(use->name), config->result->inputs.profile.name);
        }
    if (server->login == LOGIN_PRESENT)
        say("Its login stays. To end it: mcpconf logout %s --profile %s",
            path_quoted(server->entry->label), config->result->inputs.profile.name);
}

/* A filter that another profile has for the server is now an entry with no command. */
static void tell_of_other_profiles(const struct config_edit *config, const string_list *names)
{
    const char *home = config->result->inputs.profile.config_home;
    const string_list profiles = profile_names(home);
    for (size_t i = 1; i < profiles.count; i++) {
        const struct own_file file =
            own_file_load(format("%s/profiles/%s", home, profiles.items[i]), &(struct files){0},
                          &(struct findings){0});
        FOR_EACH(name, names)
            if (node_get(node_get(file.root, "mcp_servers"), *name))
                say("The profile %s has an entry of that name too: mcpconf rm %s --profile %s",
                    profiles.items[i], path_quoted(*name), profiles.items[i]);
    }
}

static enum exit_status command_rm(const struct invocation *invocation)
{
    const string_list names = string_list_unique(&invocation->arguments);
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config) ||
        remove_entries(&config, &names) != STATUS_OK)
        return STATUS_FAILED;
    FOR_EACH(name, &names) {
        say("Removed \"%s\" from %s.", *name, config_label(&config, file_to_edit(&config)->path));
        FOR_EACH(server, &config.result->servers)
            if (text_is(server->entry->name, *name))
                tell_of_leftovers(&config, server);
    }
    if (file_to_edit(&config) == config.main && !options.here)
        tell_of_other_profiles(&config, &names);
    return STATUS_OK;
}

static const struct flag flags[] = {PROFILE_FLAG, {"here", .on = &options.here}, {0}};

const struct command rm_command = {
    .name = "rm",
    .synopsis = "NAME... [--here] [--profile NAME]",
    .summary = "remove servers",
    .run = command_rm,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
