#include "cli/edit/folder_secrets.h"

#include "cli/edit/secret_copy.h"
#include "cli/edit/secret_list.h"
#include "cli/prompt.h"
#include "core/base/path.h"
#include "core/link/extract.h"
#include "core/resolve/layers.h"

/* Adds the names that the servers of the rules for this folder, and below it, refer to. */
static void add_names_under(const struct config_edit *config, const char *folder,
                            struct secret_extractor *names)
{
    const struct own_file *file = &config->result->inputs.profile.main_file;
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
static string_list secrets_left_behind(const struct config_edit *old,
                                       const struct config_edit *target, const char *folder)
{
    struct secret_extractor *used = extractor_for_trial();
    add_names_under(old, folder, used);
    string_list names = {0};
    for (void *at = table_first(&used->reserved); at; at = table_next(&used->reserved, at))
        if (secret_is_stored(old, table_key(at).data) &&
            !secret_is_stored(target, table_key(at).data))
            string_list_add(&names, table_key(at).data);
    return names;
}

static enum exit_status copy_secrets(const struct invocation *of_old, const char *profile,
                                     const string_list *names)
{
    struct config_edit old, target;
    if (!config_open(of_old, CONFIG_TO_EDIT, &old) || !secret_open_target(&old, profile, &target))
        return STATUS_FAILED;
    FOR_EACH(name, names)
        if (!secret_check_copy(&old, &target, *name) ||
            secret_copy(&old, &target, NULL, *name) != STATUS_OK)
            return STATUS_FAILED;
    return STATUS_OK;
}

enum exit_status folder_secrets_offer(const struct invocation *invocation, const char *former,
                                      const char *profile, const char *folder)
{
    struct invocation of_old = *invocation;
    of_old.settings.value[SETTING_PROFILE] = former;
    struct config_edit old, target;
    /* The rule is in force by now, even if one of the two profiles has an error. */
    if (!config_open(&of_old, 0, &old) || !secret_open_target(&old, profile, &target))
        return STATUS_OK;
    const string_list names = secrets_left_behind(&old, &target, folder);
    if (names.count == 0)
        return STATUS_OK;
    say("That folder's own servers need %s, which only the profile %s has.", join(&names, ", "),
        former);
    if (can_ask() && ask_yes(format("Copy that to the profile %s?", profile)))
        return copy_secrets(&of_old, profile, &names);
    say("To take that along: mcpconf secret cp %s --profile %s --to %s", join(&names, " "), former,
        profile);
    return STATUS_OK;
}
