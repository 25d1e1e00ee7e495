#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/resolve/layers.h"

static struct {
    bool here;
} options;

static _Noreturn void die_of_absence(const struct config_edit *config, const char *name)
{
    const struct entry *entry = server_named(config->result, name)->entry;
    const struct source *source = entry->source;
    const char *cure = format("edit that file, or run: mcpconf disable%s %s",
                              source->is_project ? " --here" : "", path_quoted(name));
    if (source->is_of_rule)
        cure = "run this with --here, in the folder of that rule";
    else if (source->is_own && strcmp(source->path, config->own->path) == 0)
        cure = "run this without --here, or use `mcpconf disable --here`";
    die("\"%s\" comes from %s; %s", name, position_label(entry->at), cure);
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

/* The entry of that name that the removed one has overruled, if there is one and it is on. */
static const struct entry *entry_beneath(const struct config_edit *config, const char *name)
{
    const struct result *result = config->result;
    source_list beneath = {result->inputs.sources.items};
    FOR_EACH(source, &result->inputs.sources) {
        const char *rule = config_rule_of_source(config, source);
        if (options.here ? rule && strcmp(rule, config_rule_here(config)) == 0
                         : strcmp(source->path, config->own->path) == 0)
            break;
        beneath.count++;
    }
    const entry_list entries =
        entries_collect(&beneath, &result->inputs.workspace, result->files, &(struct findings){0});
    FOR_EACH(entry, &entries)
        if (text_is((*entry)->name, name) && (*entry)->status != SERVER_DISABLED)
            return *entry;
    return NULL;
}

/* Returns the file that it has edited. */
static const struct saved_file *remove_entries(struct config_edit *config, const string_list *names)
{
    const char *rule = options.here ? config_rule_here(config) : NULL;
    const struct entry_target servers = entry_target(config, rule, NULL);
    const struct link_home home = links_open(config->invocation, &config->state);
    const char *folder = options.here ? folder_here(config->invocation) : NULL;
    string_list written = {0};
    FOR_EACH(name, names) {
        const struct member *entry =
            edit_find(edit_root(servers.file), key_path_below(servers.path, *name));
        /* An `rm` that was killed may have saved mcpconf.yaml, but not told the linked files. */
        const bool is_half_removed =
            !result_server(config->result, *name) &&
            config_state_of(home.config_home) != CONFIG_IS_MISTYPED &&
            records_await_removal(&home, *name, config->profile->name, folder);
        if (entry && !is_mere_change(config, servers.file, entry))
            string_list_add(&written, *name);
        else if (!is_half_removed)
            die_of_absence(config, *name);
    }
    edit_remove_comments(servers.file, servers.path, &written);
    /* An inherited server may be another account's, so it is switched off and does not step in. */
    FOR_EACH(name, &written)
        if (entry_beneath(config, *name))
            edit_put(servers.file, key_path_below(servers.path, *name),
                     json_pack("{sb}", "enabled", false));
        else
            edit_remove_and_prune(servers.file, key_path_below(servers.path, *name));
    config_save_alone(config);
    const struct fault fault = records_note_removal(&home, names, config->profile->name, folder);
    if (fault.cause)
        die("a linked file is not changed, as %s; %s", fault.cause, fault.cure);
    links_refresh(config->invocation, &config->state);
    return servers.file;
}

/* Another profile or folder may still use the secrets and the login, so they stay. */
static void tell_of_leftovers(const struct config_edit *config, const struct server *server)
{
    string_list names = {0};
    FOR_EACH(use, &server->uses)
        string_list_add(&names, use->name);
    names = string_list_unique(&names);
    FOR_EACH(name, &names)
        if (secret_is_stored(config, *name))
            say("The secret %s stays. If nothing else needs it: mcpconf secret rm %s --profile %s",
                *name, path_quoted(*name), config->profile->name);
    if (server->login == LOGIN_PRESENT)
        say("Its login stays. To end it: mcpconf logout %s --profile %s",
            path_quoted(server->entry->label), config->profile->name);
}

/* A filter that another profile has for the server is now an entry with no command. */
static void tell_of_other_profiles(const struct config_edit *config, const string_list *names)
{
    const string_list profiles = profile_names(config->profile->config_home);
    for (size_t i = 1; i < profiles.count; i++) {
        const struct own_file file = config_file_of(config, profiles.items[i]);
        FOR_EACH(name, names)
            if (node_get(node_get(file.root, "mcp_servers"), *name))
                say("The profile %s has an entry of that name too: mcpconf rm %s --profile %s",
                    profiles.items[i], path_quoted(*name), profiles.items[i]);
    }
}

static enum exit_status command_rm(const struct invocation *invocation)
{
    const string_list names = string_list_unique(&invocation->arguments);
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    const struct saved_file *file = remove_entries(config, &names);
    FOR_EACH(name, &names) {
        say("Removed \"%s\" from %s.", *name, config_label(config, file->path));
        const struct entry *beneath = entry_beneath(config, *name);
        if (beneath)
            say("The one from %s stays off here. To use it: mcpconf enable %s %s",
                config_label(config, beneath->at.file), path_quoted(*name),
                options.here ? "--here" : format("--profile %s", config->profile->name));
        if (result_server(config->result, *name))
            tell_of_leftovers(config, result_server(config->result, *name));
    }
    if (file == config->main && !options.here)
        tell_of_other_profiles(config, &names);
    return STATUS_OK;
}

static const struct flag flags[] = {PROFILE_FLAG, {"here", .on = &options.here}, {0}};

const struct command rm_command = {
    .name = "rm",
    .run = command_rm,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
