/* `enable` and `disable`. */
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/clients/audience.h"
#include "core/base/json.h"
#include "core/resolve/layers.h"

static struct {
    bool here;
    VECTOR(const struct client *) clients;
} options;

static void switch_here(struct config_edit *config, const string_list *names, bool is_on)
{
    const char *rule = config_rule_key(config, config_here(config));
    const char *opposite = is_on ? "disable" : "enable";
    const struct member *other =
        edit_find(edit_root(config->main), NAMES("folders", rule, opposite));
    FOR_EACH(name, names) {
        const bool is_lone_name = other && text_is(other->value->text, *name);
        edit_add_item(config->main, NAMES("folders", rule, is_on ? "enable" : "disable"), *name);
        edit_remove_and_prune(config->main,
                              NAMES("folders", rule, opposite, is_lone_name ? NULL : *name));
    }
}

/* Whether it would be off without the profile's own file. */
static bool is_off_beneath(const struct config_edit *config, const struct entry *entry)
{
    bool is_off = false;
    for (;
         entry && !entry->source->is_project && strcmp(entry->source->path, config->own->path) != 0;
         entry = entry->change)
        if (entry->is_off || node_get(entry->node, "enabled") || node_get(entry->node, "disabled"))
            is_off = entry_is_switched_off(entry) ||
                     node_is(node_get(entry->node, "enabled"), NODE_STRING);
    return is_off;
}

static enum exit_status refuse_folders_own(const struct entry *entry)
{
    return complain("\"%s\" is this folder's own, from %s; add --here", entry->label,
                    position_label(entry->at));
}

static enum exit_status switch_everywhere(struct config_edit *config, const struct entry *entry,
                                          bool is_on)
{
    const char *name = text_string(entry->name);
    if (entry->source->is_project || entry->source->is_of_rule)
        return refuse_folders_own(entry);
    if (is_on && !is_off_beneath(config, entry))
        edit_remove_and_prune(config->own, NAMES("mcp_servers", name, "enabled"));
    else
        edit_put(config->own, NAMES("mcp_servers", name, "enabled"), json_boolean(is_on));
    edit_remove_and_prune(config->own, NAMES("mcp_servers", name, "disabled"));

    const struct entry *decider = entry_deciding_switch(entry);
    if (decider && (decider->source->is_switches || decider->source->is_project) &&
        entry_is_switched_off(decider) == is_on)
        say("In this folder %s decides otherwise; --here overrules it.",
            position_label(decider->at));
    return STATUS_OK;
}

/* Where one server's `only` and `clients` are written: in the profile's file, or in a rule. */
struct target {
    struct saved_file *file;
    string_list path;
};

static struct target target_for(struct config_edit *config, const struct entry *entry)
{
    const char *name = text_string(entry->name);
    if (!options.here)
        return (struct target){config->own, string_list_of(NAMES("mcp_servers", name))};
    const char *rule = config_rule_key(config, config_here(config));
    return (struct target){config->main,
                           string_list_of(NAMES("folders", rule, "mcp_servers", name))};
}

static const char *const *path_below(const struct target *target, const char *const *keys)
{
    string_list path = {0};
    FOR_EACH(key, &target->path)
        string_list_add(&path, *key);
    for (; *keys; keys++)
        string_list_add(&path, *keys);
    string_list_add(&path, NULL);
    return path.items;
}

static void add_to_only(const struct target *target, const struct entry *decider,
                        const struct client *client)
{
    const char *const *path = path_below(target, NAMES("only"));
    const string_list names = only_names(decider);
    if (!edit_intended(target->file, path))
        edit_put(target->file, path, json_from_strings(&names));
    edit_add_item(target->file, path, client->name);
}

static size_t count_switches(const struct entry *entry, const struct client *client)
{
    size_t count = 0;
    for (; entry; entry = entry->change)
        count +=
            node_get(node_get(node_get(entry->node, "clients"), client->name), "enabled") != NULL;
    return count;
}

static bool overrules_target(const struct entry *layer)
{
    return layer && (layer->source->is_project || (layer->source->is_of_rule && !options.here));
}

static void enable_for(const struct target *target, const struct entry *entry,
                       const struct client *client)
{
    const struct audience audience = audience_of(entry, client);
    const char *const *path = path_below(target, NAMES("clients", client->name, "enabled"));
    /* A `true` is needed only to undo the switch of another file or rule. */
    if (count_switches(entry, client) > (edit_intended(target->file, path) ? 1U : 0U))
        edit_put(target->file, path, json_true());
    else
        edit_remove_and_prune(target->file, path);
    if (audience.only && !overrules_target(audience.only))
        add_to_only(target, audience.only, client);

    const struct entry *later = overrules_target(audience.only) ? audience.only : audience.disabler;
    if (overrules_target(later))
        say("In this folder %s still keeps \"%s\" from %s.", position_label(later->at),
            entry->label, client->name);
}

static enum exit_status switch_for_clients(struct config_edit *config, const struct server *server,
                                           bool is_on)
{
    const struct entry *entry = server->entry;
    if (entry->source->is_project)
        return complain("\"%s\" is the project's; give it `only` in %s, or switch it for every "
                        "client with --here",
                        entry->label, position_label(entry->at));
    if (entry->source->is_of_rule && !options.here)
        return refuse_folders_own(entry);
    const struct target target = target_for(config, entry);
    FOR_EACH(client, &options.clients)
        if (is_on)
            enable_for(&target, entry, *client);
        else
            edit_put(target.file, path_below(&target, NAMES("clients", (*client)->name, "enabled")),
                     json_false());
    if (is_on && server->status == SERVER_DISABLED)
        say("\"%s\" stays off until you also enable it without --client.", entry->label);
    return STATUS_OK;
}

static enum exit_status switch_one(struct config_edit *config, const char *name, bool is_on)
{
    const struct server *server = server_named(config->result, name);
    if (!server)
        return STATUS_FAILED;
    if (options.clients.count > 0)
        return switch_for_clients(config, server, is_on);
    return options.here ? STATUS_OK : switch_everywhere(config, server->entry, is_on);
}

/* Like " for claude, codex", or empty. */
static const char *clients_label(void)
{
    string_list names = {0};
    FOR_EACH(client, &options.clients)
        string_list_add(&names, (*client)->name);
    return names.count > 0 ? format(" for %s", join(&names, ", ")) : "";
}

static enum exit_status switch_servers(const struct invocation *invocation, bool is_on)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    FOR_EACH(name, &invocation->arguments)
        if (switch_one(&config, *name, is_on) != STATUS_OK)
            return STATUS_FAILED;
    if (options.here && options.clients.count == 0)
        switch_here(&config, &invocation->arguments, is_on);
    if (config_save(&config) != STATUS_OK)
        return STATUS_FAILED;
    say("%s %s%s %s.", is_on ? "Enabled" : "Disabled", join(&invocation->arguments, ", "),
        clients_label(),
        options.here ? format("in %s", config_label(&config, config_here(&config)))
                     : format("in the profile %s", config.result->inputs.profile.name));
    return STATUS_OK;
}

static enum exit_status command_enable(const struct invocation *invocation)
{
    return switch_servers(invocation, true);
}

static enum exit_status command_disable(const struct invocation *invocation)
{
    return switch_servers(invocation, false);
}

static bool take_client(struct invocation *invocation, const char *name)
{
    (void)invocation;
    const struct client *client = client_argument(name);
    *VECTOR_ADD(&options.clients) = client;
    return client != NULL;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"here", .on = &options.here},
    {"client", .take = take_client, .complete = complete_any_client},
    {0},
};

const struct command enable_command = {
    .name = "enable",
    .synopsis = "NAME... [--client CLIENT]... [--here] [--profile NAME]",
    .summary = "switch servers on; --here is for this repository",
    .run = command_enable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};

const struct command disable_command = {
    .name = "disable",
    .synopsis = "NAME... [--client CLIENT]... [--here] [--profile NAME]",
    .summary = "switch servers off",
    .run = command_disable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
