#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/remote_address.h"
#include "core/link/extract.h"
#include "core/resolve/layers.h"
#include "core/state/ssh_config.h"
#include "core/views/status.h"

static struct {
    bool clear, isolated;
    const char *remote;
} options;

/* The rules that the command is about: a folder's or a remote's, however each is spelt. */
struct target {
    const char *section;
    string_list keys; /* The last is the one to write to. */
    const char *label;
};

static struct target target_in(struct config_edit *config, const char *folder)
{
    const struct node *root = edit_root(config->main);
    if (!options.remote) {
        struct target target = {"folders", folder_rule_keys(root, folder, config->user_home),
                                config_label(config, folder)};
        string_list_add(&target.keys, rule_key_for(root, folder, config->user_home));
        return target;
    }
    const char *pattern = remote_address(text_of(options.remote));
    struct target target = {"remotes", string_list_of(NAMES(pattern)), pattern};
    FOR_EACH_MEMBER(rule, node_get(root, "remotes"))
        if (remote_address(rule->key) && strcasecmp(remote_address(rule->key), pattern) == 0)
            string_list_add(&target.keys, text_string(rule->key));
    return target;
}

static void show(const struct invocation *invocation)
{
    const struct result *result = query_resolve(invocation);
    const struct profile *profile = &result->inputs.profile;
    if (profile->name && !result->request->missing_id)
        say("%s (%s)", profile->name, profile_reason(result));
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        die("%s; %s", error->message, error->cure);
}

/* The profile in force may have an error, so this opens the default one if that will do. */
static void set_rule(const struct invocation *invocation, const char *name, const char *folder,
                     bool is_new)
{
    struct config_edit *config =
        config_open_profile(invocation, options.isolated || is_new ? name : "default",
                            CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE);
    const struct target target = target_in(config, folder);
    edit_put(config->main,
             NAMES(target.section, target.keys.items[target.keys.count - 1], "profile"),
             json_string(name));
    if (options.isolated)
        edit_put(config->own, NAMES("isolated"), json_true());
    config_save(config);
    say(options.remote ? "In repositories from %s, the profile is %s."
                       : "In %s and below, the profile is %s.",
        target.label, name);
}

static void clear_rule(const struct invocation *invocation, const char *folder)
{
    struct config_edit *config = config_open_profile(invocation, "default", CONFIG_TO_EDIT);
    const struct target target = target_in(config, folder);
    FOR_EACH(key, &target.keys)
        edit_remove_and_prune(config->main, NAMES(target.section, *key, "profile"));
    const bool has_rule = saved_is_changed(config->main);
    config_save(config);
    say(has_rule ? "%s has no profile of its own any more." : "%s had no profile of its own.",
        target.label);
}

/* The profile that the folder has when no flag or session chooses one. */
static struct profile profile_of(const struct invocation *invocation, const char *folder)
{
    const struct request request = {.process = invocation->process};
    return profile_choose(&request, folder, &(struct files){0}, &(struct findings){0});
}

/* Adds the names that the servers of the rules for this folder, and below it, refer to. */
static void add_names_under(const struct config_edit *config, const char *folder,
                            struct secret_extractor *names)
{
    const struct own_file *file = &config->profile->main_file;
    struct files *files = config->result->files;
    FOR_EACH_MEMBER(rule, node_get(file->root, "folders")) {
        const char *path = folder_rule_path(rule->key, config->user_home);
        const struct node *servers = node_get(rule->value, "mcp_servers");
        if (!servers || !path_is_absolute(path) ||
            !path_is_within(folder_canonical(path, files), folder_canonical(folder, files)) ||
            (node_get(rule->value, "profile") && strcmp(path, folder) != 0))
            continue;
        const struct source source = {file->path, .root = servers, .is_own = true};
        const entry_list entries = entries_of_source(&source, path, files);
        FOR_EACH(entry, &entries)
            extractor_reserve_names(names, *entry);
    }
}

/* The secrets of a folder's own servers are in the profile that the folder has had so far. */
static void offer_secrets(const struct invocation *invocation, const char *former,
                          const char *profile, const char *folder)
{
    /* The rule is in force by now, even if one of the two profiles has an error. */
    const struct config_edit *old = config_open_profile(invocation, former, CONFIG_IF_VALID);
    const struct config_edit *target = config_open_profile(invocation, profile, CONFIG_IF_VALID);
    if (!old || !target)
        return;
    struct secret_extractor *used = extractor_for_trial();
    add_names_under(old, folder, used);
    string_list names = {0};
    for (void *at = table_first(&used->reserved); at; at = table_next(&used->reserved, at))
        if (secret_is_stored(old, table_key(at).data) &&
            !secret_is_stored(target, table_key(at).data))
            string_list_add(&names, table_key(at).data);
    if (names.count == 0)
        return;
    say("That folder's own servers need %s, which only the profile %s has.", join(&names, ", "),
        former);
    if (can_ask() && ask_yes(format("Copy that to the profile %s?", profile)))
        secrets_transfer(config_open(old->invocation, CONFIG_TO_EDIT), &names, profile, NULL,
                         SECRETS_COPY);
    else
        say("To take that along: mcpconf secret cp %s --profile %s --to %s", join(&names, " "),
            former, profile);
}

/* The first rule ends the clients' own logins in every folder, and not only in its own. */
static void tell_of_personal_logins(const struct invocation *invocation)
{
    const struct config_edit *config = config_open_profile(invocation, "default", CONFIG_IF_VALID);
    if (!config)
        return;
    string_list names = {0};
    FOR_EACH(server, &config->result->servers)
        if (readiness_of(config->result, server) == NEEDS_LOGIN)
            string_list_add(&names, server->entry->label);
    if (names.count > 0)
        say("In other folders too, a client's own login no longer counts for %s. To log in there: "
            "mcpconf setup --profile default",
            join(&names, ", "));
}

/* A rule may come before its folder, but a misspelt one leaves the real folder as it was. */
static void tell_if_absent(const char *folder)
{
    if (files_is_folder(&(struct files){0}, folder))
        return;
    string_list names = {0};
    io_list_folder(path_parent(folder), &names);
    const char *name = text_string(path_basename(folder));
    const char *near = string_list_has(&names, name) ? "" : did_you_mean(name, &names);
    tell("There is no folder %s yet%s", folder, near[0] ? near : ".");
}

/* The rule is saved by now, so `use` succeeds whatever `status` and `setup` run into. */
static void follow_up(const struct invocation *invocation, const char *profile, const char *folder,
                      bool is_new)
{
    struct invocation there = {invocation->process, invocation->program};
    there.settings.value[SETTING_CWD] = folder;
    if (!strings_equal(profile_of(invocation, folder).name, profile))
        there.settings.value[SETTING_PROFILE] = profile;
    if (command_call(&there, NAMES("status")) && is_new &&
        has_open_servers(query_resolve(&there)) && can_ask() &&
        ask_yes(format("Set %s up now?", profile))) {
        there.process.directory = folder;
        command_call(&there, NAMES("setup"));
    }
}

/* Each step locks the home folder for itself, so the arena is rewound after it. */
static void use_profile(const struct invocation *invocation, const char *name, const char *folder)
{
    if (!profile_name_is_valid(text_of(name)))
        die_of_usage("\"%s\" is not a profile's name: use up to 64 of a-z, 0-9, _ and -", name);
    const struct profile former = profile_of(invocation, folder);
    const string_list known = profile_names(former.config_home);
    const bool is_new = !string_list_has(&known, name);
    const struct arena_mark unlocked = arena_mark();
    set_rule(invocation, name, folder, is_new);
    arena_rewind(unlocked);
    if (!former.varies_by_folder) {
        import_unlinked_remotes(invocation);
        tell_of_personal_logins(invocation);
    }
    arena_rewind(unlocked);
    if (!options.remote && former.folder && strcmp(former.name, name) != 0)
        offer_secrets(invocation, former.name, name, folder);
    arena_rewind(unlocked);
    if (!options.remote)
        tell_if_absent(folder);
    follow_up(invocation, name, folder, is_new);
}

/* A host with no dot must be an ssh alias, or be typed as git has it, with a colon. */
static bool names_host(const struct invocation *invocation, const char *typed)
{
    const char *user_home = environment_home(&invocation->process.environment);
    const struct text first = {typed, strcspn(typed, "/")};
    return !remote_may_lack_host(typed) || text_contains(first, ":") ||
           ssh_host_name(first, user_home, &(struct files){0});
}

static enum exit_status command_use(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    if (options.isolated && (options.clear || words->count == 0))
        die_of_usage("--isolated goes with a profile: use PROFILE [DIR] --isolated");
    if (options.remote &&
        (words->count != !options.clear || !text_is_utf8(text_of(options.remote)) ||
         !remote_address(text_of(options.remote))))
        die_of_usage("write it as: use PROFILE --remote 'github.com/OWNER/*'");
    if (options.remote && !options.clear && !names_host(invocation, options.remote))
        die_of_usage("start the pattern with its host, as in 'github.com/OWNER/*', or in "
                     "'HOST:OWNER/*' for a host with no dot");
    if (options.clear && words->count > 1)
        die_of_usage("use --clear takes at most a folder");
    if (!options.clear && words->count == 0) {
        show(invocation);
        return STATUS_OK;
    }
    const size_t index = options.clear ? 0 : 1;
    const char *folder = words->count > index ? argument_path(invocation, words->items[index])
                                              : folder_here(invocation);
    if (!text_is_utf8(text_of(folder)))
        die("%s is not UTF-8, so no rule can name it", folder);
    if (options.clear)
        clear_rule(invocation, folder);
    else
        use_profile(invocation, words->items[0], folder);
    return STATUS_OK;
}

/* The profile comes first, and then a folder. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    return invocation->arguments.count == 0 && complete_profiles(invocation, candidates);
}

static const struct flag flags[] = {{"clear", .on = &options.clear},
                                    {"isolated", .on = &options.isolated},
                                    {"remote", .value = &options.remote},
                                    {0}};

const struct command use_command = {
    .name = "use",
    .run = command_use,
    .flags = flags,
    .most_arguments = 2,
    .complete = complete_arguments,
};
