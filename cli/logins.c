#include "cli/logins.h"

#include "cli/logging.h"
#include "cli/supply.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/start/start.h"
#include "core/oauth/authorize.h"

static const char *why_no_login(const char *name, const struct server *server,
                                const struct server_start *start)
{
    if (start->refusal.cause) {
        const char *near = did_you_mean(name, &start->refusal.known_names);
        return format("%s%s", start->refusal.cause,
                      near[0] ? near : format("; %s", start->refusal.cure));
    }
    if (start->kind == START_LOCAL)
        return "it is a local server, and only remote ones have logins; for a token that it needs, "
               "use `mcpconf secret set`";
    if (start->remote.transport != TRANSPORT_HTTP && start->remote.transport != TRANSPORT_SSE)
        return "only servers of the types http and sse have logins";
    if (server && server->login == LOGIN_FORBIDDEN)
        return "its project's entry has keys that could send a token elsewhere than its URL; "
               "define the server in your own config";
    return NULL;
}

const char *login_target_find(const struct invocation *invocation, struct result *result,
                              const char *name, struct login_target *target)
{
    const char *digest = digest_of(text_of(name));
    const struct server *server = server_with_digest(result, digest);
    const struct fetch_options fetching =
        fetch_options_for(invocation, result->request->state, MAY_PROMPT);
    if (server)
        result_fetch_secrets(
            result, &(secret_list){server->unfetched.items, server->unfetched.count}, &fetching);
    server = server_with_digest(result, digest);
    *target = (struct login_target){result, start_of_server(result, server),
                                    caller_of(result, fetching.has_terminal), server};
    return why_no_login(name, server, &target->start);
}

void log_login(const struct invocation *invocation, const struct result *result,
               enum access_event event, const char *name)
{
    struct access_record record = access_record_for(result, event);
    record.server = name;
    if (event != ACCESS_REFUSED)
        string_list_add(&record.secrets, login_secret_name(name));
    log_access(invocation, record);
}

login_list logins_of_home(const struct result *result)
{
    return login_entries(logins_folder(&result->request->process.environment),
                         result->inputs.profile.config_home, result->files);
}

enum exit_status login_end(const struct caller *caller, const struct login_entry *entry)
{
    const struct login_request request = {logins_folder(caller->environment), entry->id,
                                          entry->profile, entry->server};
    const struct logout logout = authorization_end(&request, caller);
    if (logout.failure)
        return complain("the login to \"%s\" may still be in %s: %s", entry->server,
                        login_store_label(entry), logout.failure);
    say("Logged out of %s in the profile %s.", entry->server, entry->profile);
    if (logout.why_unrevoked)
        tell("Its tokens were not revoked: %s. You can withdraw them in the service's settings.",
             logout.why_unrevoked);
    return STATUS_OK;
}
