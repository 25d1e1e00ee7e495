#include "cli/commands/command_table.h"
#include "cli/logins.h"

/*
 * The login of the server as it is here. If that has none, all of that name in the profile: they
 * are left from an entry that has been removed, switched off or given another URL.
 */
static login_list logins_to_end(const struct login_target *target, const char *name)
{
    const login_list all = logins_of_home(target->result);
    const char *current = target->start.remote.login.id;
    login_list chosen = {0};
    FOR_EACH(entry, &all) {
        if (current && strcmp(entry->id, current) == 0)
            return (login_list){entry, 1};
        if (strcmp(entry->server, name) == 0 && strcmp(entry->profile, target->start.profile) == 0)
            *VECTOR_ADD(&chosen) = *entry;
    }
    return chosen;
}

static enum exit_status command_logout(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct result *result = query_resolve_readable(invocation);
    if (!result)
        return STATUS_FAILED;
    struct login_target target;
    const char *failure = login_target_find(invocation, result, name, &target);
    const login_list entries = logins_to_end(&target, name);
    if (entries.count == 0 && failure)
        return complain("server \"%s\": %s", name, failure);
    if (entries.count == 0)
        say("%s has no login in the profile %s.", name, target.start.profile);
    else
        log_login(invocation, result, ACCESS_LOGOUT, name);
    enum exit_status status = STATUS_OK;
    FOR_EACH(entry, &entries)
        status = login_end(&target.caller, entry) == STATUS_OK ? status : STATUS_FAILED;
    return status;
}

static const struct flag flags[] = {PROFILE_FLAG, {0}};

const struct command logout_command = {
    .name = "logout",
    .synopsis = "SERVER [--profile NAME]",
    .summary = "end a login, and revoke its tokens",
    .run = command_logout,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
};
