#include "cli/commands/table.h"
#include "cli/logins.h"
#include "oauth/authorize.h"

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

static enum exit_status end_login(const struct login_target *target,
                                  const struct login_entry *entry)
{
    const struct login_request request = {logins_folder(target->caller.environment), entry->id,
                                          entry->profile, entry->server};
    const struct logout logout = authorization_end(&request, &target->caller);
    if (logout.failure)
        return complain("the login to \"%s\" may still be in %s: %s", entry->server,
                        login_store_label(entry), logout.failure);
    say("Logged out of %s in the profile %s.", entry->server, entry->profile);
    if (logout.why_unrevoked)
        tell("Its tokens were not revoked: %s. You can withdraw them in the service's settings.",
             logout.why_unrevoked);
    return STATUS_OK;
}

static enum exit_status command_logout(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct result *result = logins_resolve(invocation);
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
        log_login(invocation, &target, ACCESS_LOGOUT, name);
    enum exit_status status = STATUS_OK;
    FOR_EACH(entry, &entries)
        status = end_login(&target, entry) == STATUS_OK ? status : STATUS_FAILED;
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
