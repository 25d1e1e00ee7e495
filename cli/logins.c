#include "cli/logins.h"

#include "cli/logging.h"
#include "core/base/spelling.h"
#include "core/oauth/grant.h"
#include "core/system/io.h"

static const char *why_no_login(const char *name, const struct server_start *start)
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
    if (start->server->login == LOGIN_FORBIDDEN)
        return "its project's entry has keys that could send a token elsewhere than its URL; "
               "define the server in your own config";
    return NULL;
}

struct login_target login_target_find(const struct invocation *invocation)
{
    struct result *result = query_resolve_readable(invocation);
    const char *name = invocation->arguments.items[0];
    const struct fetch_options fetching = fetch_options_for(result->request, MAY_PROMPT);
    const struct server *server = server_for_client(result, NULL, name);
    server = server ? server_fetch_secrets(result, server, &fetching) : NULL;
    const struct server_start start = start_of_server(result, server, NULL);
    return (struct login_target){result, start, caller_of(result, fetching.has_terminal),
                                 why_no_login(name, &start)};
}

/*
 * Gives the start of a failure, which is in our own words, for the log. What a server or a manager
 * has said comes after a colon or in quotes, and is masked only by a guess, so it is left out.
 */
static const char *reason_for(const struct login_target *target, const char *failure)
{
    struct text own = text_of(failure);
    for (const char *const *end = NAMES(": ", "; ", " \""); *end; end++) {
        const char *found = memmem(own.data, own.size, *end, strlen(*end));
        own = found ? text_between(own.data, found) : own;
    }
    return redacted_tail(start_redactor(&target->start), own);
}

void log_login(const struct invocation *invocation, const struct login_target *target,
               enum access_event event, const char *name, const char *failure)
{
    if (failure && target->start.refusal.cause) {
        log_start(invocation, name, &target->start, NULL);
        return;
    }
    struct access_record record =
        access_record_for(target->result, failure ? ACCESS_REFUSED : event);
    record.server = name;
    if (failure)
        record.reason = format("%s; run: %s", reason_for(target, failure),
                               login_command_line(name, record.profile));
    else
        string_list_add(&record.secrets, login_secret_name(name));
    log_access(invocation, record);
}

login_list logins_of_home(const struct result *result)
{
    return login_entries(result->inputs.profile.config_home, &result->request->process.environment,
                         result->files);
}

/* The login is removed before it is revoked, so that no bridge waits for the server's answer. */
enum exit_status login_end(const struct caller *caller, const struct login_entry *entry)
{
    const struct login_request request = {logins_folder(caller->environment), entry->id,
                                          entry->profile, entry->server};
    struct locked_login login;
    struct login_record record;
    const char *failure = record_lock(&request, caller, 2 * GRANT_SECONDS, &login);
    const char *why_unrevoked = "it had ended already";
    if (!failure && login.exists) {
        why_unrevoked = record_load(&login, &record);
        failure = record_remove(&login);
        io_remove(login_path(request.folder, request.id, LOGIN_WANTED_SCOPE));
    }
    arena_close(login.lock);
    if (!why_unrevoked)
        why_unrevoked = grant_revoke(record);
    if (failure)
        return complain("the login to \"%s\" may still be in %s: %s", entry->server,
                        login_store_label(entry), failure);
    say("Logged out of %s in the profile %s.", entry->server, entry->profile);
    if (why_unrevoked)
        tell("Its tokens were not revoked: %s. You can withdraw them in the service's settings.",
             why_unrevoked);
    return STATUS_OK;
}
