/* `enable` and `disable`. */
#include "cli/commands/table.h"
#include "cli/edit/config_edit.h"
#include "cli/query.h"
#include "core/servers/layers.h"

static struct {
    bool here;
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

static enum exit_status switch_everywhere(struct config_edit *config, const struct entry *entry,
                                          bool is_on)
{
    const char *name = text_string(entry->name);
    if (entry->source->is_project || entry->source->is_of_rule)
        return complain("\"%s\" is this folder's own, from %s; add --here", name,
                        position_label(entry->at));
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

static enum exit_status switch_servers(const struct invocation *invocation, bool is_on)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    FOR_EACH(name, &invocation->arguments) {
        const struct server *server = server_named(config.result, *name);
        if (!server ||
            (!options.here && switch_everywhere(&config, server->entry, is_on) != STATUS_OK))
            return STATUS_FAILED;
    }
    if (options.here)
        switch_here(&config, &invocation->arguments, is_on);
    if (config_save(&config) != STATUS_OK)
        return STATUS_FAILED;
    say("%s %s %s.", is_on ? "Enabled" : "Disabled", join(&invocation->arguments, ", "),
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

static const struct flag flags[] = {PROFILE_FLAG, {"here", .on = &options.here}, {0}};

const struct command enable_command = {
    .name = "enable",
    .synopsis = "NAME... [--here] [--profile NAME]",
    .summary = "switch servers on; --here is for this repository",
    .run = command_enable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};

const struct command disable_command = {
    .name = "disable",
    .synopsis = "NAME... [--here] [--profile NAME]",
    .summary = "switch servers off",
    .run = command_disable,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
