/* `secret cp` and `secret mv`. */
#include "cli/commands/command_table.h"
#include "cli/edit/secret_copy.h"
#include "cli/edit/secret_list.h"
#include "cli/edit/secret_value.h"
#include "core/base/json.h"
#include "core/base/path.h"

static struct {
    const char *to, *store;
    bool all;
} options;

static enum exit_status copy_to_profile(const struct invocation *invocation, bool removes)
{
    const string_list names = string_list_unique(&invocation->arguments);
    struct config_edit from, target;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &from) ||
        !secret_open_target(&from, options.to, &target))
        return STATUS_FAILED;
    FOR_EACH(name, &names)
        if (!secret_check_copy(&from, &target, *name) ||
            (removes && !secret_check_leaving(&from, *name)))
            return STATUS_FAILED;
    FOR_EACH(name, &names)
        if (secret_copy(&from, &target, options.store, *name) != STATUS_OK ||
            (removes && secret_remove(&from, *name) != STATUS_OK))
            return STATUS_FAILED;
    return STATUS_OK;
}

/* All that we have stored elsewhere. What the user has linked stays in its manager. */
static string_list names_in_other_stores(const struct config_edit *config)
{
    string_list names = {0};
    const char *name;
    json_t *where, *stored = secrets_stored(config);
    json_object_foreach(stored, name, where) {
        const bool is_ours = table_get(&config->result->inputs.secrets, text_of(name))
                                 ? secret_store_item(config, name) != NULL
                                 : secret_is_stored(config, name);
        if (is_ours && strcmp(json_member_string(where, "store"), options.store) != 0)
            string_list_add(&names, name);
    }
    return names;
}

static bool shares_env_with_hermes(const struct config_edit *config)
{
    const char *home = config->result->inputs.profile.config_home;
    const char *source = profile_source_in(home, config->result->files);
    return source && text_is(path_basename(source), "config.yaml");
}

static enum exit_status move_to_store(const struct invocation *invocation)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    if (options.all && strcmp(options.store, "env") != 0 && shares_env_with_hermes(&config))
        return complain("Hermes reads %s too, and no other store; name the secrets to move",
                        config_label(&config, config.secrets.path));
    const string_list names =
        options.all ? names_in_other_stores(&config) : string_list_unique(&invocation->arguments);
    FOR_EACH(name, &names)
        if (!secret_check_copy(&config, NULL, *name) || !secret_check_leaving(&config, *name))
            return STATUS_FAILED;
    FOR_EACH(name, &names)
        if (secret_change_store(&config, options.store, *name) != STATUS_OK)
            return STATUS_FAILED;
    if (names.count == 0)
        say("The profile %s has no secret to move.", config.result->inputs.profile.name);
    return STATUS_OK;
}

static bool check_flags(void)
{
    if (!options.to || profile_name_is_valid(text_of(options.to)))
        return secret_store_named(options.store, &(const struct manager *){0});
    complain("--to takes a profile's name; for a store, use --store");
    return false;
}

static enum exit_status command_secret_cp(const struct invocation *invocation)
{
    if (!options.to)
        return complain_of_usage("secret cp needs --to PROFILE");
    return check_flags() ? copy_to_profile(invocation, false) : STATUS_USAGE;
}

static enum exit_status command_secret_mv(const struct invocation *invocation)
{
    if (options.all == (invocation->arguments.count > 0) || (options.all && options.to) ||
        (!options.to && !options.store))
        return complain_of_usage(
            "secret mv takes NAME... --to PROFILE, or NAME... or --all with --store STORE");
    if (!check_flags())
        return STATUS_USAGE;
    return options.to ? copy_to_profile(invocation, true) : move_to_store(invocation);
}

// clang-format off
#define COPY_FLAGS PROFILE_FLAG, STORE_FLAG(&options.store), \
    {"to", .value = &options.to, .complete = complete_profiles}
// clang-format on

static const struct flag cp_flags[] = {COPY_FLAGS, {0}};

static const struct flag mv_flags[] = {COPY_FLAGS, {"all", .on = &options.all}, {0}};

const struct command secret_cp_command = {
    .name = "secret cp",
    .synopsis = "NAME... --to PROFILE [--store STORE] [--profile NAME]",
    .summary = "copy secrets to another profile",
    .run = command_secret_cp,
    .flags = cp_flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};

const struct command secret_mv_command = {
    .name = "secret mv",
    .synopsis = "NAME... --to PROFILE | (--all | NAME...) --store STORE [--profile NAME]",
    .summary = "move secrets to another profile or store",
    .run = command_secret_mv,
    .flags = mv_flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};
