#include "core/oauth/token.h"

#include <errno.h>

#include "core/base/json.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/oauth/client.h"
#include "core/oauth/detached.h"
#include "core/oauth/grant.h"

/* A token that still works is not worth a long wait for the next one. */
enum { EARLY_PATIENCE_SECONDS = 2, REFRESH_LIMIT_SECONDS = 3 * GRANT_SECONDS };

struct refresh {
    struct locked_login login;
    struct login_record record;
};

bool token_time_has_come(int64_t moment)
{
    return moment != 0 && clock_date() >= moment;
}

static struct token_result token_of(const struct login_record *record)
{
    return (struct token_result){record->access_token, .lifetime = record->lifetime};
}

static struct text token_encode(struct token_result token)
{
    return text_of(json_line(json_pack(
        "{ss* so sb sI sI}", "value", token.value, "failure", json_from_label(token.failure),
        "needs_login", token.needs_login, "renews", (json_int_t)token.lifetime.renews, "expires",
        (json_int_t)token.lifetime.expires)));
}

static struct token_result token_decode(struct text encoded)
{
    const json_t *root = json_loadb(encoded.data, encoded.size, 0, NULL);
    return (struct token_result){json_member_string(root, "value"),
                                 json_member_string(root, "failure"),
                                 json_is_true(json_object_get(root, "needs_login")),
                                 {json_integer_value(json_object_get(root, "renews")),
                                  json_integer_value(json_object_get(root, "expires"))}};
}

/* The new token is saved before anyone uses it. */
static struct text refresh_and_save(void *context)
{
    struct refresh *refresh = context;
    const struct grant_outcome outcome =
        grant_renew(refresh->login.caller->environment, GRANT_SECONDS, &refresh->record);
    if (outcome.is_refusal) {
        record_remove(&refresh->login);
        return token_encode((struct token_result){
            .failure = format("its login has ended, as %s", outcome.failure), .needs_login = true});
    }
    const char *failure =
        outcome.failure
            ? format("its login stays, but cannot be refreshed now: %s", outcome.failure)
            : record_update(&refresh->login, &refresh->record);
    return token_encode(failure ? (struct token_result){.failure = failure}
                                : token_of(&refresh->record));
}

/* Once the server has rotated the refresh token, being killed before it is saved ends the login. */
static struct token_result refresh_detached(struct refresh *refresh, double patience_seconds)
{
    const struct detached_work work = {refresh_and_save, refresh, patience_seconds,
                                       REFRESH_LIMIT_SECONDS, refresh->login.caller->has_terminal};
    struct text result;
    const int error = run_detached(&work, &result);
    if (error == 0)
        return token_decode(result);
    return (struct token_result){
        .failure = format("its login stays, but cannot be refreshed now: %s",
                          error == -ETIMEDOUT ? format("no answer in %g seconds", patience_seconds)
                                              : strerrordesc_np(-error))};
}

/* A user who mends these in the entry need not log in again. */
static void apply_settings(const struct oauth_settings *settings, struct login_record *record)
{
    if (settings->resource && strcmp(settings->resource, "false") == 0)
        record->resource = NULL;
    if (settings->client_secret && settings->client_id &&
        strcmp(settings->client_id, record->client_id) == 0)
        record->client_secret = settings->client_secret;
}

/* Whether the token outlasts a short wait for the next one. */
static bool has_time_left(struct token_lifetime lifetime)
{
    return clock_date() + EARLY_PATIENCE_SECONDS < lifetime.expires;
}

static struct token_result token_under_lock(struct refresh *refresh, struct token_wish wish)
{
    const char *failure = record_load(&refresh->login, &refresh->record);
    if (failure && refresh->login.entry.store)
        failure = format("%s (if it is only locked, unlock it and try again)", failure);
    if (failure)
        return (struct token_result){.failure = failure, .needs_login = true};
    const struct token_result old = token_of(&refresh->record);
    const bool is_rejected = wish.rejected && strcmp(wish.rejected, old.value) == 0;
    if (!is_rejected && !token_time_has_come(old.lifetime.renews))
        return old;
    if (!record_can_renew(&refresh->record))
        return (struct token_result){.failure = is_rejected ? "it no longer takes the login's token"
                                                            : "its login has expired",
                                     .needs_login = true};
    apply_settings(&refresh->login.request->settings, &refresh->record);
    const bool is_early = !is_rejected && has_time_left(old.lifetime);
    const struct token_result new =
        refresh_detached(refresh, is_early ? EARLY_PATIENCE_SECONDS : wish.patience_seconds);
    const bool old_serves = !is_rejected && !token_time_has_come(old.lifetime.expires);
    const bool is_outage = !new.value && !new.needs_login;
    return is_outage && old_serves ? old : new;
}

static struct token_result unstored_token(const struct login_request *request,
                                          const struct caller *caller)
{
    if (!client_credentials_are_used(&request->settings))
        return (struct token_result){.needs_login = true};
    struct login_record record;
    const char *failure =
        client_credentials_login(request, caller->environment, (string_list){0}, &record);
    return failure ? (struct token_result){.failure = failure} : token_of(&record);
}

/* With a refresh under way this can fail, but a record that can be decoded is a whole one. */
static struct token_result token_without_lock(struct locked_login *login,
                                              const struct login_entry *entry)
{
    struct login_record record;
    login->entry = *entry;
    return record_load(login, &record) ? (struct token_result){0} : token_of(&record);
}

/* The lock's holder may wait a minute for its refresh, while the old token still works. */
static struct token_result stored_token(const struct login_request *request,
                                        const struct caller *caller, struct token_wish wish,
                                        const struct login_entry *entry)
{
    struct refresh refresh;
    const bool is_early = !wish.rejected && has_time_left(entry->lifetime);
    const double patience = is_early ? EARLY_PATIENCE_SECONDS : wish.patience_seconds;
    const char *failure = record_lock(request, caller, patience, &refresh.login);
    struct token_result token = {0};
    if (failure && is_early) {
        arena_close(refresh.login.lock);
        token = token_without_lock(&refresh.login, entry);
        if (token.value)
            return token;
        failure = record_lock(request, caller, wish.patience_seconds, &refresh.login);
    }
    token.failure = failure;
    if (!failure && refresh.login.exists)
        token = token_under_lock(&refresh, wish);
    arena_close(refresh.login.lock);
    return token;
}

struct token_result token_get(const struct login_request *request, const struct caller *caller,
                              struct token_wish wish)
{
    /* A server that was never logged in to leaves no lock file behind. */
    struct login_entry entry = {0};
    if (login_entry_read(request->folder, request->id, &(struct files){0}, &entry) == -ENOENT)
        return unstored_token(request, caller);
    const struct token_result token = stored_token(request, caller, wish, &entry);
    return token.value || token.failure ? token : unstored_token(request, caller);
}

const char *token_complaint(const struct login_request *request, const struct token_result *token)
{
    const char *cause = token->failure ? token->failure : "it needs a login";
    return token->needs_login
               ? format("%s; run: %s", cause, login_command_line(request->server, request->profile))
               : cause;
}
