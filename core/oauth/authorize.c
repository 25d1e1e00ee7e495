#include "core/oauth/authorize.h"

#include <errno.h>
#include <sha2.h>

#include "core/base/base64.h"
#include "core/system/io.h"
#include "core/system/private_file.h"
#include "core/oauth/client.h"
#include "core/oauth/form.h"
#include "core/oauth/grant.h"
#include "core/oauth/random.h"
#include "core/oauth/scope.h"
#include "core/oauth/token.h"

enum { VERIFIER_BYTES = 32, STATE_BYTES = 16 };

static const char *const default_redirect = "http://127.0.0.1/callback";

/* The earlier login, if it is readable, goes to `old`. */
static const char *prepare_store(const struct login_plan *plan, struct login_record *old)
{
    const struct login_request *request = plan->request;
    struct locked_login login;
    const char *failure = record_lock(request, plan->caller, TOKEN_PATIENCE_SECONDS, &login);
    const char *browser_lock = login_path(request->folder, request->id, LOGIN_BROWSER_LOCK);
    if (!failure && private_try_lock(browser_lock, arena_fd()) == -EWOULDBLOCK)
        failure = "another `mcpconf login` for it is waiting; finish or end that one first";
    if (!failure)
        failure = record_try_store(&login, plan->store);
    if (failure || !login.exists || record_load(&login, old))
        *old = (struct login_record){0};
    arena_close(login.lock);
    return failure;
}

static const char *why_unusable(const struct oauth_settings *settings,
                                const struct discovery *found, const struct login_record *old)
{
    if (!found->authorization_endpoint)
        return "its authorization server has no login for users; if it gave you a client's id and "
               "secret, state `oauth.grant: client_credentials`";
    /* An opener may be a script that passes the address on through a shell, as on WSL. */
    if (strpbrk(found->authorization_endpoint, "\"$'();<>^`{|}"))
        return "the server's authorization_endpoint is refused, as it holds a shell's characters";
    if (!found->has_pkce && !settings->assumes_pkce)
        return "its authorization server does not say that it supports PKCE with S256; if you know "
               "that it does, state `oauth.assume_pkce: true`";
    if (old->issuer && strcmp(old->issuer, found->issuer) != 0 && settings->client_id &&
        strcmp(old->client_id, settings->client_id) == 0 && !settings->issuer &&
        !client_id_is_url(settings->client_id))
        return format("oauth.client_id was used with %s, but the server now names %s; if that is "
                      "as it should be, state the new one as oauth.issuer",
                      printable(old->issuer), printable(found->issuer));
    return NULL;
}

/*
 * The old scopes stay, unless the user has stated scopes and the server has asked for no more.
 * Asking for offline_access alone would lose the scopes that a server grants by default.
 */
static const char *choose_scope(const struct login_request *request, const struct discovery *found,
                                const struct login_record *old)
{
    const bool keeps_old = !request->settings.scope || scope_wanted(request);
    const char *scope =
        scope_union(keeps_old ? old->scope : NULL, scope_to_request(request, found));
    return scope[0] && found->has_offline_access ? scope_union(scope, "offline_access") : scope;
}

/*
 * A server that has forgotten a client says so only in the browser, and we would wait in vain. So
 * it must prove that it knows the client, by a refresh. It may also hold the client to its scopes.
 */
static bool old_client_serves(const struct login_plan *plan, const struct login_record *old,
                              const struct login_record *new)
{
    const struct token_wish wish = {old->access_token, TOKEN_PATIENCE_SECONDS};
    return old->registered_redirect && !plan->request->settings.redirect_uri &&
           strcmp(old->issuer, new->issuer) == 0 && old->scope &&
           strcmp(scope_union(old->scope, new->scope), old->scope) == 0 &&
           token_get(plan->request, plan->caller, wish).value;
}

/* Some servers hold a client to the port that it registered, so a taken port means a new client. */
static const char *choose_client(const struct login_plan *plan, const struct discovery *found,
                                 const struct login_record *old, struct authorization *pending)
{
    const struct oauth_settings *settings = &plan->request->settings;
    struct login_record *record = &pending->record;
    const bool is_stated = client_is_stated(settings, found);
    if (!is_stated && old_client_serves(plan, old, record) &&
        !listener_open(old->registered_redirect, &pending->listener)) {
        record->client_id = old->client_id;
        record->client_secret = old->client_secret;
        record->auth_method = old->auth_method;
        record->registered_redirect = old->registered_redirect;
        return NULL;
    }
    const char *failure = listener_open(
        settings->redirect_uri ? settings->redirect_uri : default_redirect, &pending->listener);
    if (is_stated)
        client_take_stated(settings, found, record);
    return failure || is_stated ? failure
                                : client_register(plan->caller->environment, found,
                                                  listener_uri(pending->listener), record);
}

static const char *challenge_for(const char *verifier)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)verifier, strlen(verifier));
    SHA256Final(digest, &context);
    return base64url_of((struct text){(const char *)digest, sizeof digest});
}

static const char *browser_address(const char *endpoint, const struct authorization *pending)
{
    const struct login_record *record = &pending->record;
    struct buffer query = {0};
    form_add(&query, "response_type", "code");
    form_add(&query, "client_id", record->client_id);
    form_add(&query, "redirect_uri", listener_uri(pending->listener));
    form_add(&query, "state", pending->expected.state);
    form_add(&query, "code_challenge", challenge_for(pending->verifier));
    form_add(&query, "code_challenge_method", "S256");
    form_add(&query, "scope", record->scope);
    form_add(&query, "resource", record->resource);
    /* OpenID Connect ignores offline_access without this. */
    if (scope_has(record->scope, "offline_access"))
        form_add(&query, "prompt", "consent");
    return format("%s%s%s", endpoint, strchr(endpoint, '?') ? "&" : "?", query.data);
}

static const char *begin_with_user(const struct login_plan *plan, const struct login_record *old,
                                   struct authorization *pending)
{
    struct discovery found;
    const char *failure = discover(plan->request, plan->caller->environment, plan->headers, &found);
    if (!failure)
        failure = why_unusable(&plan->request->settings, &found, old);
    if (failure)
        return failure;
    pending->record = client_record_for(&found);
    pending->record.scope = choose_scope(plan->request, &found, old);
    pending->expected =
        (struct callback_expectation){random_word(STATE_BYTES), found.issuer, found.sends_issuer};
    pending->verifier = random_word(VERIFIER_BYTES);
    failure = choose_client(plan, &found, old, pending);
    if (!failure)
        pending->address = browser_address(found.authorization_endpoint, pending);
    return failure;
}

const char *authorization_begin(const struct login_plan *plan, struct authorization *pending)
{
    const struct oauth_settings *settings = &plan->request->settings;
    *pending = (struct authorization){0};
    if (settings->grant &&
        !is_one_of(settings->grant, NAMES("authorization_code", "client_credentials")))
        return "oauth.grant must be authorization_code or client_credentials";
    struct login_record old;
    const char *failure = prepare_store(plan, &old);
    if (failure)
        return failure;
    return client_credentials_are_used(settings)
               ? client_credentials_login(plan->request, plan->caller->environment, plan->headers,
                                          &pending->record)
               : begin_with_user(plan, &old, pending);
}

/* An earlier login is not revoked: many servers put both in one grant, and would end both. */
const char *authorization_finish(const struct login_plan *plan, struct authorization *pending,
                                 const char *code)
{
    const char *failure = NULL;
    if (code) {
        const struct authorization_code grant = {code, pending->verifier,
                                                 listener_uri(pending->listener)};
        failure = grant_redeem_code(plan->caller->environment, &grant, &pending->record).failure;
    }
    if (failure)
        return failure;
    struct locked_login login;
    failure = record_lock(plan->request, plan->caller, TOKEN_PATIENCE_SECONDS, &login);
    if (!failure)
        failure = record_create(&login, plan->store, &pending->record);
    if (!failure)
        scope_forget_wanted(plan->request);
    arena_close(login.lock);
    return failure;
}

/* The login is removed first, so that no bridge waits for the server's answer. */
struct logout authorization_end(const struct login_request *request, const struct caller *caller)
{
    struct locked_login login;
    struct login_record record;
    struct logout logout = {record_lock(request, caller, 2 * GRANT_SECONDS, &login),
                            "it had ended already"};
    const bool exists = !logout.failure && login.exists;
    if (exists) {
        logout.why_unrevoked = record_load(&login, &record);
        logout.failure = record_remove(&login);
        scope_forget_wanted(request);
    }
    arena_close(login.lock);
    if (exists && !logout.why_unrevoked)
        logout.why_unrevoked = grant_revoke(caller->environment, &record);
    return logout;
}
