/* `enable` and `disable`. */
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"
#include "core/resolve/layers.h"

static struct {
    bool here;
    string_list clients;
} options;

static void switch_here(const struct config_edit *config, const char *name, bool is_on)
{
    const char *rule = config_rule_here(config);
    const char *const *opposite = NAMES("folders", rule, is_on ? "disable" : "enable");
    const bool is_lone_name = text_is(node_text(edit_intended(config->main, opposite)), name);
    edit_add_item(config->main, NAMES("folders", rule, is_on ? "enable" : "disable"), name);
    edit_remove_and_prune(config->main, is_lone_name ? opposite : key_path_below(opposite, name));
}

/* Whether the server would be off without the profile's own file. */
static bool is_off_beneath(const struct config_edit *config, const struct entry *entry)
{
    bool is_off = false;
    const char *own = config->own->path;
    for (; entry && !entry->source->is_project && strcmp(entry->source->path, own) != 0;
         entry = entry->change)
        if (entry->is_off || node_get(entry->node, "enabled") || node_get(entry->node, "disabled"))
            is_off = entry_is_switched_off(entry) ||
                     node_is(node_get(entry->node, "enabled"), NODE_STRING);
    return is_off;
}

static void switch_everywhere(const struct config_edit *config, const struct entry *entry,
                              bool is_on)
{
    const char *name = text_string(entry->name);
    /* In an isolated profile, `enabled: true` also records that an inherited server is reviewed. */
    const bool is_review = config->result->inputs.is_isolated && entry->source->is_inherited;
    if (is_on && !is_review && !is_off_beneath(config, entry))
        edit_remove_and_prune(config->own, NAMES("mcp_servers", name, "enabled"));
    else
        edit_put(config->own, NAMES("mcp_servers", name, "enabled"), json_boolean(is_on));
    edit_remove_and_prune(config->own, NAMES("mcp_servers", name, "disabled"));

    const struct entry *decider = entry_deciding_switch(entry);
    if (decider && (decider->source->is_switches || decider->source->is_project) &&
        entry_is_switched_off(decider) == is_on)
        say("In this folder %s decides otherwise; --here overrules it.",
            position_label(decider->at));
}

/* How many of the entry's layers switch it on or off for this client. */
static size_t count_switches(const struct entry *entry, const struct client *client)
{
    size_t count = 0;
    for (; entry; entry = entry->change)
        count +=
            node_get(node_get(node_get(entry->node, "clients"), client->name), "enabled") != NULL;
    return count;
}

/* Whether the layer is laid over the one that this command writes to. */
static bool overrules_target(const struct entry *layer)
{
    return layer && (layer->source->is_project || (layer->source->is_of_rule && !options.here));
}

/* `path` leads to the client's switch in the target. */
static void enable_for(struct entry_target target, const char *const *path,
                       const struct entry *entry, const struct client *client)
{
    const struct audience audience = audience_of(entry, client);
    /* A `true` is needed only to undo the switch of another file or rule. */
    if (count_switches(entry, client) > (edit_intended(target.file, path) ? 1U : 0U))
        edit_put(target.file, path, json_true());
    else
        edit_remove_and_prune(target.file, path);
    if (audience.only && !overrules_target(audience.only)) {
        const char *const *only = target_path(target, "only");
        const string_list names = only_names(audience.only);
        if (!edit_intended(target.file, only))
            edit_put(target.file, only, json_from_strings(&names));
        edit_add_item(target.file, only, client->name);
    }

    const struct entry *later = overrules_target(audience.only) ? audience.only : audience.disabler;
    if (overrules_target(later))
        say("In this folder %s still keeps \"%s\" from %s.", position_label(later->at),
            entry->label, client->name);
}

static void switch_for_clients(const struct config_edit *config, const struct server *server,
                               bool is_on)
{
    const struct entry *entry = server->entry;
    const struct entry_target target = entry_target(
        config, options.here ? config_rule_here(config) : NULL, text_string(entry->name));
    FOR_EACH(name, &options.clients) {
        const struct client *client = client_named(*name);
        const char *const *path = target_path(target, format("clients/%s/enabled", client->name));
        if (is_on)
            enable_for(target, path, entry, client);
        else
            edit_put(target.file, path, json_false());
    }
    if (is_on && server->status == SERVER_DISABLED)
        say("\"%s\" stays off until you also enable it without --client.", entry->label);
}

static void switch_one(const struct config_edit *config, const char *name, bool is_on)
{
    const struct server *server = server_named(config->result, name);
    const struct entry *entry = server->entry;
    if (entry->source->is_project && options.clients.count > 0)
        die("\"%s\" is the project's; give it `only` in %s, or switch it for every "
            "client with --here",
            entry->label, position_label(entry->at));
    if ((entry->source->is_project || entry->source->is_of_rule) && !options.here)
        die("\"%s\" is this folder's own, from %s; add --here", entry->label,
            position_label(entry->at));
    if (is_on && options.clients.count == 0 && server->status != SERVER_SERVED)
        tell_inherited_settings(config->result, entry, &(struct table){0});
    if (options.clients.count > 0)
        switch_for_clients(config, server, is_on);
    else if (options.here)
        switch_here(config, name, is_on);
    else
        switch_everywhere(config, entry, is_on);
}

static enum exit_status switch_servers(const struct invocation *invocation, bool is_on)
{
    FOR_EACH(client, &options.clients)
        if (!client_argument(*client))
            return STATUS_USAGE;
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    FOR_EACH(name, &invocation->arguments)
        switch_one(config, *name, is_on);
    config_save(config);
    say("%s %s%s%s %s.", is_on ? "Enabled" : "Disabled", join(&invocation->arguments, ", "),
        options.clients.count > 0 ? " for " : "", join(&options.clients, ", "),
        options.here ? format("in %s", config_label(config, folder_here(config->invocation)))
                     : format("in the profile %s", config->profile->name));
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

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"here", .on = &options.here},
    {"client", .list = &options.clients, .complete = complete_any_client},
    {0},
};

const struct command enable_command = {
    .name = "enable",
    .run = command_enable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};

const struct command disable_command = {
    .name = "disable",
    .run = command_disable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
