#include "core/oauth/token.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/oauth/grant.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/system/process.h"

/* A token that still works is not worth a long wait for the next one. */
enum { EARLY_PATIENCE_SECONDS = 2, REFRESH_LIMIT_SECONDS = 3 * GRANT_SECONDS };

struct refresh {
    struct locked_login login;
    struct login_record record;
    int report; /* the pipe on which the detached process gives its result */
};

bool token_time_has_come(int64_t moment)
{
    return moment != 0 && clock_date() >= moment;
}

static struct token_result token_of(const struct login_record *record)
{
    return (struct token_result){record->access_token, .lifetime = record->lifetime};
}

static struct token_result outage(const char *cause)
{
    return (struct token_result){
        .failure = format("its login stays, but cannot be refreshed now: %s", cause)};
}

/* The new token is saved before anyone uses it. */
static struct token_result refresh_and_save(struct refresh *refresh)
{
    const struct grant_outcome outcome = grant_renew(&refresh->record, GRANT_SECONDS);
    if (outcome.is_refusal) {
        record_remove(&refresh->login);
        return (struct token_result){
            .failure = format("its login has ended, as %s", outcome.failure), .needs_login = true};
    }
    if (outcome.failure)
        return outage(outcome.failure);
    const char *failure = record_update(&refresh->login, &refresh->record);
    return failure ? (struct token_result){.failure = failure} : token_of(&refresh->record);
}

static int refresh_and_report(void *context)
{
    struct refresh *refresh = context;
    const struct token_result token = refresh_and_save(refresh);
    const json_t *report =
        json_pack("[s? o b I I]", token.value, json_from_label(token.failure), token.needs_login,
                  (json_int_t)token.lifetime.renews, (json_int_t)token.lifetime.expires);
    return io_write_fd(refresh->report, text_of(json_line(report)));
}

static struct token_result token_in(const json_t *report)
{
    return (struct token_result){json_string_value(json_array_get(report, 0)),
                                 json_string_value(json_array_get(report, 1)),
                                 json_is_true(json_array_get(report, 2)),
                                 {json_integer_value(json_array_get(report, 3)),
                                  json_integer_value(json_array_get(report, 4))}};
}

/* An arena of its own keeps a lack of memory from jumping back into the caller's code. */
static _Noreturn void become_refresher(struct refresh *refresh)
{
    if (!refresh->login.caller->has_terminal)
        setsid();
    if (fork() != 0)
        _exit(0);
    process_leave_streams();
    sigset_t all_but_alarm;
    sigfillset(&all_but_alarm);
    sigdelset(&all_but_alarm, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    signals_restore(all_but_alarm);
    alarm(REFRESH_LIMIT_SECONDS);
    _exit(arena_run(refresh_and_report, refresh) < 0);
}

/*
 * Once the server has rotated the refresh token, a process that is killed before it has saved the
 * new one loses the login. Clients do kill their servers, with all descendants. So the refresh runs
 * in a forked process that is no child of ours and blocks signals. It shares our lock on the login,
 * and goes on if we stop waiting.
 */
static struct token_result refresh_detached(struct refresh *refresh, double patience_seconds)
{
    int *const report = arena_fd();
    const sigset_t before = signals_block_all();
    const pid_t child = fork_with_pipe(report);
    refresh->report = *report;
    if (child == 0)
        become_refresher(refresh);
    if (child > 0)
        waitpid(child, NULL, 0);
    signals_restore(before);
    if (child < 0)
        return outage(strerrordesc_np(-child));
    struct text result = {0};
    const bool has_answer = TEMP_FAILURE_RETRY(poll(&(struct pollfd){*report, POLLIN}, 1,
                                                    (int)(patience_seconds * 1000))) > 0;
    if (has_answer)
        io_read_fd(*report, MEBIBYTE, &result);
    arena_close(report);
    if (result.size > 0)
        return token_in(json_loadb(result.data, result.size, 0, NULL));
    return outage(has_answer ? "the process that refreshes it has died"
                             : format("no answer in %g seconds", patience_seconds));
}

/*
 * Takes the entry's present certificates, `resource: false` and client secret, so that a user who
 * corrects them need not log in again. A request with no URL was made without reading the entry.
 */
static void apply_settings(const struct login_request *request, struct login_record *record)
{
    const struct oauth_settings *settings = &request->settings;
    if (request->url)
        record->via.tls = request->tls;
    if (strings_equal(settings->resource, "false"))
        record->resource = NULL;
    if (settings->client_secret && strings_equal(settings->client_id, record->client_id))
        record->client_secret = settings->client_secret;
}

/* Whether the token outlasts a short wait for the next one. */
static bool has_time_left(struct token_lifetime lifetime)
{
    return clock_date() + EARLY_PATIENCE_SECONDS < lifetime.expires;
}

static struct token_result token_under_lock(struct refresh *refresh, const char *rejected,
                                            double seconds)
{
    const char *failure = record_load(&refresh->login, &refresh->record);
    if (failure && refresh->login.entry.store)
        failure = format("%s (if it is only locked, unlock it and try again)", failure);
    if (failure)
        return (struct token_result){.failure = failure, .needs_login = true};
    const struct token_result old = token_of(&refresh->record);
    const bool is_rejected = strings_equal(rejected, old.value);
    if (!is_rejected && !token_time_has_come(old.lifetime.renews))
        return old;
    if (!record_can_renew(&refresh->record))
        return (struct token_result){.failure = is_rejected ? "it no longer takes the login's token"
                                                            : "its login has expired",
                                     .needs_login = true};
    apply_settings(refresh->login.request, &refresh->record);
    const bool is_early = !is_rejected && has_time_left(old.lifetime);
    const struct token_result new =
        refresh_detached(refresh, is_early ? EARLY_PATIENCE_SECONDS : seconds);
    const bool old_serves = !is_rejected && !token_time_has_come(old.lifetime.expires);
    const bool is_outage = !new.value && !new.needs_login;
    return is_outage && old_serves ? old : new;
}

/* With no stored login, only an app that acts as itself can get a token. */
static struct token_result unstored_token(const struct login_request *request,
                                          const struct caller *caller)
{
    if (!client_credentials_are_used(&request->settings))
        return (struct token_result){.needs_login = true};
    const struct discovery found =
        client_credentials_login(request, caller->environment, (string_list){0});
    return found.failure ? (struct token_result){.failure = found.failure}
                         : token_of(&found.record);
}

/*
 * Whoever has the lock may be waiting a minute for its refresh. So while the old token still works,
 * this waits only briefly and then reads that token without the lock. That can fail while the
 * record is being rewritten, but one that can be decoded is whole.
 */
struct token_result token_get(const struct login_request *request, const struct caller *caller,
                              const char *rejected, double seconds)
{
    /* A server that was never logged in to leaves no lock file behind. */
    struct login_entry entry = {0};
    if (login_entry_read(request->folder, request->id, &(struct files){0}, &entry) == -ENOENT)
        return unstored_token(request, caller);
    struct refresh refresh;
    struct locked_login *login = &refresh.login;
    const bool is_early = !rejected && has_time_left(entry.lifetime);
    const char *failure =
        record_lock(request, caller, is_early ? EARLY_PATIENCE_SECONDS : seconds, login);
    if (failure && is_early) {
        arena_close(login->lock);
        login->entry = entry;
        if (!record_load(login, &refresh.record))
            return token_of(&refresh.record);
        failure = record_lock(request, caller, seconds, login);
    }
    struct token_result token = {.failure = failure};
    if (!failure && login->exists)
        token = token_under_lock(&refresh, rejected, seconds);
    arena_close(login->lock);
    return token.value || token.failure ? token : unstored_token(request, caller);
}

const char *login_complaint(const struct login_request *request, const char *cause)
{
    const char *command = login_command_line(request->server, request->profile);
    return format("%s; run: %s", cause ? cause : "it needs a login", command);
}
