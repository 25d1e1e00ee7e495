#include "core/oauth/authorize.h"

#include <errno.h>
#include <sha2.h>

#include "core/base/digest.h"
#include "core/oauth/grant.h"
#include "core/oauth/provider.h"
#include "core/oauth/token.h"
#include "core/system/io.h"

enum { VERIFIER_BYTES = 32, STATE_BYTES = 16 };

/* The firewalls of AWS and Azure refuse a request with 127.0.0.1 in it, so we register a name. */
static const char *const registered_redirect = "http://localhost/callback";
static const char *const stated_clients_redirect = "http://127.0.0.1/callback";

/*
 * Checks, before the browser opens, that no other `login` is waiting and that the store works. The
 * earlier login goes to `old` if it is readable.
 */
static const char *prepare_store(const struct authorization *pending, struct login_record *old)
{
    const struct login_request *request = pending->request;
    struct locked_login login;
    const char *failure = record_lock(request, pending->caller, TOKEN_PATIENCE_SECONDS, &login);
    const char *browser_lock = login_path(request->folder, request->id, LOGIN_BROWSER_LOCK);
    if (!failure && private_lock(browser_lock, 0, arena_fd()) == -EWOULDBLOCK)
        failure = "another `mcpconf login` for it is waiting; finish or end that one first";
    if (!failure && pending->store)
        failure = record_try_store(&login, pending->store);
    if (failure || !login.exists || record_load(&login, old))
        *old = (struct login_record){0};
    arena_close(login.lock);
    return failure;
}

static bool is_metadata_document(const char *client_id)
{
    return starts_with(client_id, "https://");
}

static const char *why_unusable(const struct discovery *found, const struct login_record *old)
{
    const struct oauth_settings *settings = &found->request->settings;
    const char *issuer = found->record.issuer;
    if (!found->authorization_endpoint)
        return "its authorization server has no login for users; if it gave you a client's id and "
               "secret, state `oauth.grant: client_credentials`";
    /* An opener may be a script that passes the address on through a shell, as on WSL. */
    if (strpbrk(found->authorization_endpoint, "\"$'();<>^`{|}"))
        return "the server's authorization_endpoint is refused, as it holds a shell's characters";
    if (found->metadata && !discovery_lists(found, "code_challenge_methods_supported", "S256") &&
        !provider_at(found->authorization_endpoint)->has_pkce && !settings->assumes_pkce)
        return "its authorization server does not say that it supports PKCE with S256; if you know "
               "that it does, state `oauth.assume_pkce: true`";
    if (old->issuer && strcmp(old->issuer, issuer) != 0 && !settings->issuer &&
        strings_equal(old->client_id, settings->client_id) &&
        !is_metadata_document(settings->client_id))
        return format("oauth.client_id was used with %s, but the server now names %s; if that is "
                      "as it should be, state the new one as oauth.issuer",
                      printable(old->issuer), printable(issuer));
    return NULL;
}

/*
 * A new login keeps the old one's scopes, unless the user has stated scopes and the server has
 * asked for no more. offline_access is added only to other scopes: alone, it would lose those that
 * a server grants by default.
 */
static const char *choose_scope(const struct discovery *found, const struct login_record *old)
{
    const bool keeps_old = !found->request->settings.scope || scope_wanted(found->request);
    const char *scope = scope_union(keeps_old ? old->scope : NULL, found->record.scope);
    const bool offers_offline = discovery_lists(found, "scopes_supported", "offline_access");
    return scope_union(scope, scope[0] && offers_offline ? "offline_access" : NULL);
}

/*
 * Whether the client that we registered for the old login can be used again. A server that has
 * forgotten a client says so only in the browser, and we would wait in vain, so it must prove by a
 * refresh that it knows the client. It may also hold the client to the scopes that it registered.
 */
static bool old_client_serves(const struct authorization *pending, const struct login_record *old)
{
    const struct login_record *new = &pending->found.record;
    return old->registered_redirect && !pending->request->settings.redirect_uri &&
           strcmp(old->issuer, new->issuer) == 0 && old->scope &&
           strcmp(scope_union(old->scope, new->scope), old->scope) == 0 &&
           token_get(pending->request, pending->caller, old->access_token, TOKEN_PATIENCE_SECONDS)
               .value;
}

/* Some servers hold a client to the port that it registered, so a taken port means a new client. */
static const char *choose_client(struct authorization *pending, const struct login_record *old)
{
    const struct oauth_settings *settings = &pending->request->settings;
    struct discovery *found = &pending->found;
    struct listener *listener = &pending->listener;
    const char *redirect = settings->redirect_uri;
    /* A metadata document means nothing to a server that reads none, so we register there. */
    if (settings->client_id &&
        (!is_metadata_document(settings->client_id) || settings->client_secret ||
         !found->registration_endpoint ||
         json_is_true(json_object_get(found->metadata, "client_id_metadata_document_supported")))) {
        client_take_stated(found);
        return listener_open(listener, redirect ? redirect : stated_clients_redirect);
    }
    if (old_client_serves(pending, old) && !listener_open(listener, old->registered_redirect)) {
        found->record.client_id = old->client_id;
        found->record.client_secret = old->client_secret;
        found->record.auth_method = old->auth_method;
        found->record.registered_redirect = old->registered_redirect;
        return NULL;
    }
    const char *failure = listener_open(listener, redirect ? redirect : registered_redirect);
    return failure ? failure : client_register(found, listener->uri);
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

/*
 * Whether the user is likely to have several accounts with this service. A browser is logged in to
 * only one, and would use that unasked.
 */
static bool has_several_accounts(const struct authorization *pending)
{
    const struct login_request *request = pending->request;
    FOR_EACH(other, &pending->logins)
        if (strcmp(other->id, request->id) != 0 &&
            (strcmp(other->server, request->server) == 0 ||
             strings_equal(other->issuer, pending->found.record.issuer)))
            return true;
    return strcmp(request->profile, "default") != 0;
}

/* The `prompt` that lets the user choose an account, or NULL. Servers refuse an unknown value. */
static const char *chooser_of(const struct discovery *found)
{
    static const char key[] = "prompt_values_supported";
    if (provider_at(found->authorization_endpoint)->has_chooser ||
        discovery_lists(found, key, "select_account"))
        return "select_account";
    /*
     * Few servers list their prompts, but one that issues ID tokens must take `login` (OpenID
     * Connect, 15.1).
     */
    const bool implies_login =
        json_array_size(json_object_get(found->metadata, key)) == 0 &&
        json_object_get(found->metadata, "id_token_signing_alg_values_supported");
    return implies_login || discovery_lists(found, key, "login") ? "login" : NULL;
}

/* OpenID Connect ignores offline_access without `consent`. */
static const char *prompt_for(const struct provider *provider, const char *chooser,
                              const char *scope)
{
    const bool is_offline = strstr(format(" %s ", scope), " offline_access ");
    if (provider->prompts_for == CONSENT_NEVER ||
        (provider->prompts_for != CONSENT_ALWAYS && !is_offline))
        return chooser;
    return chooser ? format("%s consent", chooser) : "consent";
}

/* The entry's own parameters may change any but those that the login rests on. */
static const char *set_address(struct authorization *pending, const char *chooser)
{
    const struct oauth_settings *settings = &pending->request->settings;
    const struct provider *provider = provider_at(pending->found.authorization_endpoint);
    const struct login_record *record = &pending->found.record;
    json_t *own = json_pack("{ss ss ss ss ss ss ss ss?}", "response_type", "code", "client_id",
                            record->client_id, "redirect_uri", pending->listener.uri, "state",
                            pending->listener.expected.state, "code_challenge",
                            challenge_for(pending->verifier), "code_challenge_method", "S256",
                            "scope", record->scope, "resource", record->resource);
    json_t *more = json_pack("{ss?}", "prompt", prompt_for(provider, chooser, record->scope));
    if (provider->offline_parameter)
        json_object_set(more, provider->offline_parameter, json_string("offline"));
    if (settings->parameters)
        FOR_EACH(parameter, &settings->parameters->members) {
            if (settings->parameters->kind != NODE_MAP || parameter->members.count > 0 ||
                json_object_get(own, text_string(parameter->key)))
                return "oauth.parameters must map names to strings, and none that mcpconf sets "
                       "itself; for those, see oauth.scopes, resource and redirect_uri";
            json_put(more, parameter->key,
                     json_from_label(text_string(value_text(parameter, POLICY_REVEAL))));
        }
    json_object_update(own, more);
    /* Railway's endpoint comes with a `resource` of its own, and none may be there twice. */
    struct text rest = text_of(pending->found.authorization_endpoint);
    const char *base = text_string(text_take_until(&rest, '?'));
    struct buffer query = {0};
    while (rest.size > 0) {
        const struct text pair = text_take_until(&rest, '&');
        if (!json_is_string(json_object_getn(own, pair.data, text_span_until(pair, "="))))
            buffer_format(&query, "%s%s", query.size > 0 ? "&" : "", text_string(pair));
    }
    FOR_EACH_JSON(member, own)
        form_add(&query, url_escape(text_of(member.key)), json_string_value(member.value));
    pending->address = format("%s?%s", base, query.data);
    return NULL;
}

const char *authorization_begin(struct authorization *pending)
{
    const struct login_request *request = pending->request;
    const char *grant = request->settings.grant;
    if (grant && !is_one_of(grant, NAMES("authorization_code", "client_credentials")))
        return "oauth.grant must be authorization_code or client_credentials";
    struct login_record old;
    const char *failure = prepare_store(pending, &old);
    if (failure)
        return failure;
    struct discovery *found = &pending->found;
    if (client_credentials_are_used(&request->settings)) {
        *found = client_credentials_login(request, pending->caller->environment, pending->headers);
        return found->failure;
    }
    *found = discover(request, pending->caller->environment, pending->headers);
    failure = found->failure ? found->failure : why_unusable(found, &old);
    if (failure)
        return failure;
    found->record.scope = choose_scope(found, &old);
    const char *issuer = found->record.issuer;
    const bool names_itself = json_is_true(
        json_object_get(found->metadata, "authorization_response_iss_parameter_supported"));
    pending->listener.expected = (struct callback_expectation){
        random_word(STATE_BYTES), issuer, names_itself, provider_callback_issuer(issuer)};
    pending->verifier = random_word(VERIFIER_BYTES);
    const bool must_choose = has_several_accounts(pending);
    const char *chooser = must_choose ? chooser_of(found) : NULL;
    pending->may_take_other_account = must_choose && !chooser;
    failure = choose_client(pending, &old);
    return failure ? failure : set_address(pending, chooser);
}

/* An earlier login is not revoked: many servers put both in one grant, and would end both. */
const char *authorization_finish(struct authorization *pending, const char *code)
{
    const struct login_request *request = pending->request;
    struct login_record *record = &pending->found.record;
    const char *const *grant =
        NAMES("grant_type", "authorization_code", "redirect_uri", pending->listener.uri, "code",
              code, "code_verifier", pending->verifier);
    const char *failure = code ? grant_request(record, grant, GRANT_SECONDS).failure : NULL;
    if (failure)
        return failure;
    struct locked_login login;
    failure = record_lock(request, pending->caller, TOKEN_PATIENCE_SECONDS, &login);
    if (!failure)
        failure = record_create(&login, pending->store, record);
    if (!failure)
        io_remove(login_path(request->folder, request->id, LOGIN_WANTED_SCOPE));
    arena_close(login.lock);
    return failure;
}
