#include "core/oauth/login.h"

#include <sys/stat.h>
#include <time.h>

#include "core/system/child.h"
#include "core/http/bytes.h"
#include "core/http/handle.h"
#include "core/oauth/challenge.h"
#include "core/oauth/client.h"
#include "core/oauth/scope.h"
#include "core/oauth/token.h"

/* After a refresh has failed, a token that still works serves for this long before the next try. */
enum { RETRY_SECONDS = 10, PATIENCE_WITH_TOKEN_SECONDS = 1 };

struct login {
    const struct login_request *request;
    struct caller caller;
    const char *entry_path;
    struct timespec entry_time; /* as of the last look at the store; zero if there was no entry */
    struct bytes token;
    struct token_lifetime lifetime;
    unsigned long serial;
    struct bytes error;
    bool is_current; /* the last look gave a token, or found that there is no login */

    /* As of the last login_is_another(). */
    struct timespec instance_time;
    struct bytes instance;
};

struct call_context {
    struct login *login;
    const struct login_rejection *rejection;
    struct login_answer answer;
};

static void release(void *resource)
{
    struct login *login = resource;
    bytes_free(&login->token);
    bytes_free(&login->error);
    bytes_free(&login->instance);
}

struct login *login_open(const struct login_request *request, const struct environment *environment)
{
    struct login *login = arena_resource(sizeof *login, release);
    login->request = request;
    login->caller.environment = environment;
    login->entry_path = login_path(request->folder, request->id, LOGIN_ENTRY);
    return login;
}

/* No two versions of an entry have the same mtime. */
static struct timespec entry_time(const struct login *login)
{
    struct stat status;
    return stat(login->entry_path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

static bool is_same_time(struct timespec one, struct timespec other)
{
    return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

static bool entry_is_unchanged(const struct login *login)
{
    return is_same_time(entry_time(login), login->entry_time);
}

bool login_is_another(struct login *login)
{
    const struct timespec now = entry_time(login);
    if (is_same_time(now, login->instance_time))
        return false;
    login->instance_time = now;
    struct login_entry entry;
    const int error =
        login_entry_read(login->request->folder, login->request->id, &(struct files){0}, &entry);
    const struct text instance = text_of(error == 0 ? entry.instance : "");
    const bool differs = !text_equals(instance, bytes_text(&login->instance));
    bytes_set(&login->instance, instance);
    return differs;
}

static bool is_up_to_date(const struct login *login)
{
    return login->is_current && entry_is_unchanged(login) &&
           !token_time_has_come(login->lifetime.renews);
}

static struct login_answer held_token(const struct login *login)
{
    return (struct login_answer){login->token.size > 0 ? login->token.data : NULL,
                                 .serial = login->serial};
}

static struct login_answer refusal(struct login *login, const struct token_result *token)
{
    bytes_set(&login->error, text_of(token_complaint(login->request, token)));
    return (struct login_answer){.error = login->error.data, .serial = login->serial};
}

static struct login_answer needs_login(struct login *login, const char *cause)
{
    return refusal(login, &(struct token_result){.failure = cause, .needs_login = true});
}

static void hold(struct login *login, const struct token_result *token)
{
    const char *value = token->value ? token->value : "";
    login->serial += !text_is(bytes_text(&login->token), value);
    bytes_set(&login->token, text_of(value));
    login->lifetime = token->lifetime;
    if (token_time_has_come(token->lifetime.renews)) {
        const int64_t retry = clock_date() + RETRY_SECONDS;
        login->lifetime.renews = retry < token->lifetime.expires ? retry : token->lifetime.expires;
    }
    login->is_current = !token->failure;
}

static bool holds_working_token(const struct login *login)
{
    return login->token.size > 0 && entry_is_unchanged(login) &&
           clock_date() + PATIENCE_WITH_TOKEN_SECONDS < login->lifetime.expires;
}

/* The entry's time is taken first, so that a change during the look causes another. */
static struct login_answer look_at_store(struct login *login, const char *rejected)
{
    const bool has_fallback = !rejected && holds_working_token(login);
    const struct token_wish wish = {rejected, has_fallback ? PATIENCE_WITH_TOKEN_SECONDS
                                                           : TOKEN_PATIENCE_SECONDS};
    login->is_current = false;
    login->entry_time = entry_time(login);
    struct token_result token = token_get(login->request, &login->caller, wish);
    if (has_fallback && !token.value && !token.needs_login)
        token = (struct token_result){text_string(bytes_text(&login->token)),
                                      .lifetime = login->lifetime};
    hold(login, &token);
    return token.failure ? refusal(login, &token) : held_token(login);
}

static struct login_answer after_unauthorized(struct login *login,
                                              const struct login_rejection *rejection)
{
    if (rejection->was_retry)
        return needs_login(login, "it does not take the login's token");
    const bool was_held = rejection->serial == login->serial && login->token.size > 0;
    const struct login_answer answer =
        was_held               ? look_at_store(login, text_string(bytes_text(&login->token)))
        : is_up_to_date(login) ? held_token(login)
                               : look_at_store(login, NULL);
    if (answer.token || answer.error)
        return answer;
    /* The request that `login` tries may be one that this server lets through. */
    if (!login->request->settings.scope)
        scope_add_wanted(login->request, challenge_parse(rejection->challenge).scope);
    return needs_login(login, NULL);
}

static struct login_answer after_forbidden(struct login *login,
                                           const struct login_rejection *rejection)
{
    const struct challenge challenge = challenge_parse(rejection->challenge);
    if (!challenge.error || strcmp(challenge.error, "insufficient_scope") != 0)
        return (struct login_answer){.serial = login->serial};
    scope_add_wanted(login->request, challenge.scope);
    const bool logs_in_itself =
        client_credentials_are_used(&login->request->settings) && login->entry_time.tv_sec == 0;
    if (!rejection->was_retry && (logs_in_itself || !is_up_to_date(login))) {
        const struct login_answer answer = look_at_store(login, NULL);
        if (answer.error || (answer.token && answer.serial != rejection->serial))
            return answer;
    }
    return needs_login(login, challenge.scope ? format("the login lacks the scope \"%s\"",
                                                       scope_union(challenge.scope, NULL))
                                              : "the login lacks a scope");
}

static int answer_call(void *context)
{
    struct call_context *call = context;
    call->answer = !call->rejection ? look_at_store(call->login, NULL)
                   : call->rejection->status == HTTP_FORBIDDEN
                       ? after_forbidden(call->login, call->rejection)
                       : after_unauthorized(call->login, call->rejection);
    return 0;
}

static struct login_answer answer_in_own_arena(struct call_context call)
{
    return arena_run(answer_call, &call) == 0
               ? call.answer
               : (struct login_answer){.error = "there is not enough memory to read the login"};
}

struct login_answer login_token(struct login *login)
{
    return is_up_to_date(login) ? held_token(login)
                                : answer_in_own_arena((struct call_context){login});
}

struct login_answer login_rejected(struct login *login, const struct login_rejection *rejection)
{
    return answer_in_own_arena((struct call_context){login, rejection});
}
