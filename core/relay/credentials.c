#include "core/relay/credentials.h"

#include "core/base/path.h"
#include "core/oauth/token.h"
#include "core/system/io.h"

/* After a refresh has failed, a token that still works serves for this long before the next try. */
enum { RETRY_SECONDS = 10, PATIENCE_WITH_TOKEN_SECONDS = 1 };

struct fault credentials_open(struct credentials *credentials, const struct server_start *start,
                              const struct redactor *redactor)
{
    const struct remote_server *server = &start->remote;
    *credentials = (struct credentials){start, &server->login, redactor, .waker = -1};
    const struct fault fault = headers_from_json(server->headers, &credentials->headers);
    if (server->may_log_in && url_split(text_of(server->url)).userinfo.size == 0 &&
        !has_header_like(&credentials->headers, "Authorization"))
        credentials->entry_path = login_path(server->login.folder, server->login.id, LOGIN_ENTRY);
    return fault;
}

void credentials_close(struct credentials *credentials)
{
    BYTES_FREE_ALL(&credentials->newer_headers, &credentials->token, &credentials->instance);
    arena_close(&credentials->waker);
}

/* Gives nanoseconds, or 0 if there is no entry. No two versions of one have the same mtime. */
static int64_t entry_time(const struct credentials *credentials)
{
    struct stat status;
    const char *path = credentials->entry_path;
    return path && stat(path, &status) == 0 ? nanoseconds(status.st_mtim) : 0;
}

void credentials_listen(struct credentials *credentials)
{
    const struct login_request *login = credentials->login;
    private_folder(path_parent(credentials->entry_path));
    private_listen(login_path(login->folder, login->id, LOGIN_WAKER), &credentials->waker);
}

bool credentials_have_another_login(struct credentials *credentials)
{
    const int64_t now = entry_time(credentials);
    if (now == credentials->instance_time)
        return false;
    credentials->instance_time = now;
    if (credentials->waker < 0)
        credentials_listen(credentials);
    const struct login_request *login = credentials->login;
    struct login_entry entry;
    const int error = login_entry_read(login->folder, login->id, &(struct files){0}, &entry);
    const struct text instance = text_of(error == 0 ? entry.instance : "");
    const bool differs = !text_equals(instance, bytes_text(&credentials->instance));
    bytes_set(&credentials->instance, instance);
    return differs;
}

static struct failure needs_login(const struct credentials *credentials, const char *cause)
{
    return (struct failure){{login_complaint(credentials->login, cause)}, FAILURE_LOGIN};
}

/*
 * Gets the login's token anew, unless the one that we hold is still good. The time of the login's
 * entry is taken before the store is read, so that a change in between causes another read.
 */
static struct failure update_token(struct credentials *credentials, const char *rejected)
{
    const int64_t now = entry_time(credentials);
    const bool may_keep = !rejected && now == credentials->entry_time;
    struct token_lifetime *lifetime = &credentials->lifetime;
    if (may_keep && credentials->is_current && !token_time_has_come(lifetime->renews))
        return (struct failure){0};
    const bool has_fallback = may_keep && credentials->token.size > 0 &&
                              clock_date() + PATIENCE_WITH_TOKEN_SECONDS < lifetime->expires;
    const struct token_result token =
        token_get(credentials->login, &(struct caller){&credentials->start->remote.variables},
                  rejected, has_fallback ? PATIENCE_WITH_TOKEN_SECONDS : TOKEN_PATIENCE_SECONDS);
    const bool falls_back = has_fallback && !token.value && !token.needs_login;
    if (!falls_back) {
        bytes_set(&credentials->token, text_of(token.value ? token.value : ""));
        *lifetime = token.lifetime;
    }
    const int64_t retry = clock_date() + RETRY_SECONDS;
    if (token_time_has_come(lifetime->renews))
        lifetime->renews = retry < lifetime->expires ? retry : lifetime->expires;
    credentials->entry_time = now;
    credentials->is_current = falls_back || !token.failure;
    if (credentials->is_current)
        return (struct failure){0};
    return token.needs_login ? needs_login(credentials, token.failure)
                             : (struct failure){{token.failure}};
}

struct failure credentials_add(struct credentials *credentials, struct presented *presented,
                               string_list *headers)
{
    const struct failure failure =
        credentials->entry_path ? update_token(credentials, NULL) : (struct failure){0};
    const string_list newer = bytes_split(&credentials->newer_headers, '\n');
    headers_add_missing(headers, &newer);
    headers_add_missing(headers, &credentials->headers);
    if (credentials->token.size > 0)
        string_list_add(headers, format("Authorization: Bearer %s", credentials->token.data));
    bytes_set(&presented->token, bytes_text(&credentials->token));
    presented->helper_runs = credentials->helper_runs;
    return failure;
}

/*
 * A header helper's token may have expired, so Claude Code and Codex run the helper again after a
 * refusal. It works on copies, since all that it allocates ends with this turn.
 */
static bool run_header_helper(struct credentials *credentials)
{
    struct server_start start = *credentials->start;
    struct result result = *start.result;
    result.files = &(struct files){0};
    start.result = &result;
    start.remote.headers = json_object();
    start_run_header_helper(&start);
    string_list lines = {0};
    if (headers_from_json(start.remote.headers, &lines).cause || lines.count == 0)
        return false;
    bytes_set(&credentials->newer_headers, text_of(join(&lines, "\n")));
    credentials->helper_runs++;
    return true;
}

/* Whether the entry sends a key in a header of its own, such as X-Api-Key. */
static bool has_secret_header(const struct credentials *credentials)
{
    FOR_EACH(line, &credentials->headers) {
        struct text value = text_of(*line);
        if (name_is_secret(text_take_until(&value, ':'), SUSPECT_SURELY) && value.size > 0)
            return true;
    }
    return false;
}

/* This and the next function give no failure if there is now a token worth another try. */
static struct failure after_unauthorized(struct credentials *credentials,
                                         const struct presented *presented, const char *scope)
{
    if (presented->has_newer_token)
        return needs_login(credentials, "it does not take the login's token");
    const bool is_held = presented->token.size > 0 &&
                         text_is(bytes_text(&credentials->token), presented->token.data);
    const struct failure failure =
        update_token(credentials, is_held ? presented->token.data : NULL);
    if (failure.fault.cause || credentials->token.size > 0)
        return failure;
    /*
     * `login` learns the scopes from a request that this server may let through, so those of this
     * challenge are kept for it.
     */
    if (!credentials->login->settings.scope)
        scope_add_wanted(credentials->login, scope);
    return needs_login(credentials, NULL);
}

static struct failure after_lack_of_scope(struct credentials *credentials,
                                          const struct presented *presented, const char *scope)
{
    scope_add_wanted(credentials->login, scope);
    /* An app that acts as itself, with no stored login, can ask for that scope at once. */
    if (!presented->has_newer_token) {
        if (client_credentials_are_used(&credentials->login->settings) &&
            credentials->entry_time == 0)
            credentials->is_current = false;
        const struct failure failure = update_token(credentials, NULL);
        const struct text token = bytes_text(&credentials->token);
        if (failure.fault.cause || (token.size > 0 && !text_is(token, presented->token.data)))
            return failure;
    }
    return needs_login(credentials,
                       scope ? format("the login lacks the scope \"%s\"", scope_union(scope, NULL))
                             : "the login lacks a scope");
}

bool credentials_renew(struct credentials *credentials, struct presented *presented,
                       const struct transfer *transfer, struct failure *failure)
{
    /* Requests that are refused together share one run of the helper. */
    const bool may_ask_helper = !presented->has_newer_headers;
    presented->has_newer_headers = true;
    if (may_ask_helper &&
        (presented->helper_runs != credentials->helper_runs || run_header_helper(credentials)))
        return true;
    const char *header = transfer_header(transfer, "WWW-Authenticate");
    const bool suggests_login =
        presented->token.size > 0 || (header && strcasestr(header, "bearer"));
    if (!credentials->entry_path || (!suggests_login && has_secret_header(credentials))) {
        *failure =
            (struct failure){{format("HTTP %ld: it refuses the credentials", transfer->status),
                              "check the token; `mcpconf explain` says where it comes from"}};
        return false;
    }
    /* It listens before it looks, so that no login can fall in between. */
    if (credentials->waker < 0)
        credentials_listen(credentials);
    const struct challenge challenge = challenge_parse(header);
    if (transfer->status == HTTP_UNAUTHORIZED)
        *failure = after_unauthorized(credentials, presented, challenge.scope);
    else if (strings_equal(challenge.error, "insufficient_scope"))
        *failure = after_lack_of_scope(credentials, presented, challenge.scope);
    else
        return false;
    presented->has_newer_token = true;
    return !failure->fault.cause;
}

const char *credentials_quote(const struct credentials *credentials,
                              const struct presented *presented, struct text said)
{
    struct redactor redactor = {{json_copy(credentials->redactor->values.object)}};
    redactor_add(&redactor, bytes_text(&presented->token));
    const string_list newer = bytes_split(&credentials->newer_headers, '\n');
    FOR_EACH(line, &newer)
        if (strchr(*line, ' '))
            redactor_add(&redactor, text_of(strrchr(*line, ' ') + 1));
    return redacted_tail(&redactor, said);
}
