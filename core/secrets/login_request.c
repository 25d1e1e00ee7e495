#include "core/secrets/login_request.h"

#include "core/base/json.h"

static const char *revealed(const struct value *value)
{
    const struct text text = value_text(value, POLICY_REVEAL);
    return text.size > 0 ? text_string(text) : NULL;
}

static const char *scope_of(const struct value *scopes)
{
    if (!value_is(scopes, NODE_LIST))
        return revealed(scopes);
    string_list names = {0};
    FOR_EACH(scope, &scopes->members)
        if (revealed(scope))
            string_list_add(&names, revealed(scope));
    return join(&names, " ");
}

/* Claude Code, Codex and OpenCode let an entry state the port alone. */
static const char *redirect_of(const struct server *server)
{
    const char *uri = revealed(server_value(server, ROLE_REDIRECT_URI));
    const char *port = revealed(server_value(server, ROLE_CALLBACK_PORT));
    return uri || !port ? uri : format("http://localhost:%s/callback", port);
}

static struct oauth_settings settings_of(const struct server *server)
{
    const struct value *oauth = value_get(server->fields, "oauth");
    return (struct oauth_settings){
        .client_id = revealed(server_value(server, ROLE_CLIENT_ID)),
        .client_secret = revealed(server_value(server, ROLE_CLIENT_SECRET)),
        .scope = scope_of(server_value(server, ROLE_SCOPES)),
        .redirect_uri = redirect_of(server),
        .grant = revealed(value_get(oauth, "grant")),
        .issuer = revealed(value_get(oauth, "issuer")),
        .resource = revealed(value_get(oauth, "resource")),
        .assumes_pkce = text_is(value_text(value_get(oauth, "assume_pkce"), POLICY_REVEAL), "true"),
    };
}

bool client_credentials_are_used(const struct oauth_settings *settings)
{
    return settings->grant && strcmp(settings->grant, "client_credentials") == 0;
}

struct login_request login_request_for(const struct server *server, const char *config_home,
                                       const char *profile, const struct environment *environment,
                                       struct files *files)
{
    /* No profile has the empty name, so a forbidden server finds no login. */
    const char *owner = server->login == LOGIN_FORBIDDEN ? "" : profile;
    const struct login_key key = {config_home, owner, server->entry->name,
                                  value_text(server_value(server, ROLE_URL), POLICY_REVEAL)};
    return (struct login_request){
        .folder = logins_folder(environment),
        .id = login_id(&key, files),
        .profile = profile,
        .server = server->entry->label,
        .url = text_string(key.url),
        .settings = settings_of(server),
    };
}

json_t *login_request_encode(const struct login_request *request)
{
    const struct oauth_settings *settings = &request->settings;
    return json_pack("{so ss ss so ss ss* ss* ss* ss* ss* ss* ss* sb}", "folder",
                     json_from_label(request->folder), "id", request->id, "profile",
                     request->profile, "server", json_from_label(request->server), "url",
                     request->url, "client_id", settings->client_id, "client_secret",
                     settings->client_secret, "scope", settings->scope, "redirect_uri",
                     settings->redirect_uri, "grant", settings->grant, "issuer", settings->issuer,
                     "resource", settings->resource, "assume_pkce", settings->assumes_pkce);
}

bool login_request_decode(json_t *encoded, struct login_request *request)
{
    request->settings = (struct oauth_settings){
        .client_id = json_member_string(encoded, "client_id"),
        .client_secret = json_member_string(encoded, "client_secret"),
        .scope = json_member_string(encoded, "scope"),
        .redirect_uri = json_member_string(encoded, "redirect_uri"),
        .grant = json_member_string(encoded, "grant"),
        .issuer = json_member_string(encoded, "issuer"),
        .resource = json_member_string(encoded, "resource"),
        .assumes_pkce = json_is_true(json_object_get(encoded, "assume_pkce")),
    };
    return json_unpack(encoded, "{ss ss ss ss ss}", "folder", &request->folder, "id", &request->id,
                       "profile", &request->profile, "server", &request->server, "url",
                       &request->url) == 0 &&
           login_id_is_valid(request->id);
}
