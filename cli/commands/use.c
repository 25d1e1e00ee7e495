#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/edit/folder_secrets.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/system/io.h"

static struct {
    bool clear, isolated;
} options;

static const char *reason_for(const struct profile *profile, const struct request *request)
{
    if (profile->rule)
        return format("by the rule for %s in %s", profile->rule, profile->main_file.path);
    if (strcmp(profile->chosen_by, "setting") == 0 ||
        strcmp(profile->chosen_by, "outer-session") == 0)
        return format("as the session %s has it", request->session_id);
    return strcmp(profile->chosen_by, "default") == 0 ? "as nothing chooses another"
                                                      : format("by %s", profile->chosen_by);
}

static enum exit_status show(const struct invocation *invocation)
{
    const struct result *result = query_resolve(invocation);
    if (!result)
        return STATUS_FAILED;
    const struct profile *profile = &result->inputs.profile;
    if (profile->name && !result->request->missing_id)
        say("%s (%s)", profile->name, reason_for(profile, result->request));
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        return complain("%s; %s", error->message, error->cure);
    return STATUS_OK;
}

static enum exit_status set_rule(struct config_edit *config, const char *name, const char *folder)
{
    const char *home_folder = config->result->inputs.profile.config_home;
    const string_list known = profile_names(home_folder);
    bool is_new = true;
    FOR_EACH(other, &known)
        is_new &= strcmp(*other, name) != 0;
    edit_put(config->main, NAMES("folders", config_rule_key(config, folder), "profile"),
             json_string(name));
    if (options.isolated)
        edit_put(config->own, NAMES("isolated"), json_true());
    if (config_check(config) != STATUS_OK)
        return STATUS_FAILED;
    const char *profile = format("%s/profiles/%s", home_folder, name);
    const int error = is_new ? io_make_folders(profile) : 0;
    if (error < 0)
        return complain("cannot make %s: %s", profile, strerror(-error));
    if (config_save(config) != STATUS_OK)
        return STATUS_FAILED;
    say("In %s and below, the profile is %s.", config_label(config, folder), name);
    if (options.isolated)
        say("That profile is isolated: wherever it is used, it takes no secret from the shell.");
    if (is_new)
        say("That is a new one%s It has your servers, but no secrets yet: mcpconf secret set "
            "--missing --profile %s",
            did_you_mean(name, &known)[0] ? did_you_mean(name, &known) : ".", name);
    return STATUS_OK;
}

/* NULL if it cannot be told. */
static const char *profile_in(const struct invocation *invocation, const char *folder)
{
    const struct request request = {.process = invocation->process};
    const struct profile profile =
        profile_choose(&request, folder, &(struct files){0}, &(struct findings){0});
    return profile.folder ? profile.name : NULL;
}

static enum exit_status clear_rule(struct config_edit *config, const char *folder)
{
    const string_list keys = folder_rule_keys(edit_root(config->main), folder, config->user_home);
    FOR_EACH(key, &keys)
        edit_remove_and_prune(config->main, NAMES("folders", *key, "profile"));
    const bool has_rule = saved_is_changed(config->main);
    if (config_save(config) != STATUS_OK)
        return STATUS_FAILED;
    say(has_rule ? "%s has no profile of its own any more." : "%s had no profile of its own.",
        config_label(config, folder));
    return STATUS_OK;
}

/* With NULL for a profile, it clears the rule. The home folder is unlocked again afterwards. */
static enum exit_status change_rule(const struct invocation *invocation, const char *profile,
                                    const char *folder)
{
    /* The profile in force may be the very thing that is wrong. */
    struct invocation editing = *invocation;
    editing.settings.value[SETTING_PROFILE] = options.isolated ? profile : "default";
    const struct arena_mark unlocked = arena_mark();
    struct config_edit config;
    enum exit_status status = STATUS_FAILED;
    if (config_open(&editing, CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE, &config))
        status = profile ? set_rule(&config, profile, folder) : clear_rule(&config, folder);
    arena_rewind(unlocked);
    return status;
}

static enum exit_status command_use(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    if (options.isolated && (options.clear || words->count == 0))
        return complain_of_usage("--isolated goes with a profile: use PROFILE [DIR] --isolated");
    if (!options.clear && words->count == 0)
        return show(invocation);
    if (options.clear && words->count > 1)
        return complain_of_usage("use --clear takes at most a folder");
    if (!options.clear && !profile_name_is_valid(text_of(words->items[0])))
        return complain_of_usage(
            "\"%s\" is not a profile's name: use up to 64 of a-z, 0-9, _ and -", words->items[0]);
    const size_t index = options.clear ? 0 : 1;
    const char *folder = words->count > index ? argument_path(invocation, words->items[index])
                                              : config_here(&(struct config_edit){invocation});
    if (!text_is_utf8(text_of(folder)))
        return complain("%s is not UTF-8, so no rule can name it", folder);
    const char *profile = options.clear ? NULL : words->items[0];
    const char *former = profile_in(invocation, folder);
    const enum exit_status status = change_rule(invocation, profile, folder);
    return status == STATUS_OK && profile && former && strcmp(former, profile) != 0
               ? folder_secrets_offer(invocation, former, profile, folder)
               : status;
}

/* The profile comes first, and then a folder. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    return invocation->arguments.count == 0 && complete_profiles(invocation, candidates);
}

static const struct flag flags[] = {
    {"clear", .on = &options.clear}, {"isolated", .on = &options.isolated}, {0}};

const struct command use_command = {
    .name = "use",
    .synopsis = "[PROFILE [DIR] [--isolated]] | --clear [DIR]",
    .summary = "give a folder a profile, or say which is in force",
    .run = command_use,
    .flags = flags,
    .most_arguments = 2,
    .complete = complete_arguments,
};
