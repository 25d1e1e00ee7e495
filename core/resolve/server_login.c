#include "core/resolve/server_login.h"

#include "core/resolve/identity.h"
#include "core/secrets/login_request.h"
#include "core/system/child.h"

static const struct value *authorization_header(const struct server *server)
{
    const struct value *headers = server_value(server, ROLE_HEADERS);
    if (headers)
        FOR_EACH(header, &headers->members)
            if (text_is_any_case(header->key, "Authorization"))
                return header;
    return NULL;
}

/* An empty header is what ${TOKEN:-} leaves, and counts as none. */
bool server_has_own_authorization(const struct server *server)
{
    const struct text url = value_text(server_value(server, ROLE_URL), POLICY_REVEAL);
    return text_trim(value_text(authorization_header(server), POLICY_REVEAL)).size > 0 ||
           url_split(url).userinfo.size > 0;
}

static bool says_bridge(const struct server *server, const char *answer)
{
    return text_is_any_case(value_text(server_value(server, ROLE_BRIDGE), POLICY_REVEAL), answer);
}

static bool can_use_login(const struct server *server)
{
    return (server->transport == TRANSPORT_HTTP || server->transport == TRANSPORT_SSE) &&
           !server_has_own_authorization(server) && !says_bridge(server, "false");
}

/* The address is part of the cache's key, so a refresh by any process outdates a cached token. */
static struct secret *token_of(const struct scope *scope, const struct login_request *request,
                               const struct login_entry *entry)
{
    const char *program = scope->request->program ? scope->request->program : "mcpconf";
    const struct secret token = {
        .name = login_secret_name(request->server),
        .at.file = login_path(request->folder, request->id, LOGIN_ENTRY),
        .manager = &login_manager,
        .address = entry->revision,
        .command = string_list_of(NAMES(program, "token", "--login", request->id, "--profile",
                                        request->profile, "--", request->server)),
        .user_home = environment_home(&scope->request->process.environment),
        .ttl_seconds = -1,
        .timeout_seconds = -1,
        .good_until = entry->lifetime.renews,
    };
    return arena_copy(&token, sizeof token);
}

/* No stamp shows that time has passed, so a render that awaits the end must not be reused. */
static bool has_ended(const struct login_entry *entry, struct files *files)
{
    if (entry->is_renewable || entry->lifetime.expires == 0)
        return false;
    const bool is_over = clock_date() >= entry->lifetime.expires;
    files->stamps.is_volatile |= !is_over;
    return is_over;
}

static enum login_state look_up(const struct scope *scope, struct table *tokens,
                                struct server *server)
{
    const struct profile *profile = &scope->inputs->profile;
    const struct login_request request =
        login_request_for(server, profile->config_home, profile->name,
                          &scope->request->process.environment, scope->files);
    struct login_entry entry;
    if (login_entry_read(request.folder, request.id, scope->files, &entry) < 0 ||
        has_ended(&entry, scope->files))
        return client_credentials_are_used(&request.settings) ? LOGIN_AUTOMATIC : LOGIN_MISSING;
    if (!table_get(tokens, text_of(request.id)))
        table_put(tokens, text_of(request.id), token_of(scope, &request, &entry));
    server->token = table_get(tokens, text_of(request.id));
    return LOGIN_PRESENT;
}

void login_find(const struct scope *scope, struct table *tokens, struct server *server)
{
    if (!scope->inputs->profile.name || !can_use_login(server))
        server->login = LOGIN_UNUSED;
    else if (server_may_be_diverted(server))
        server->login = LOGIN_FORBIDDEN;
    else if (value_is_unfetched(server_value(server, ROLE_URL)))
        server->login = LOGIN_UNKNOWN;
    else
        server->login = look_up(scope, tokens, server);
}

static struct value with_member(const struct value *map, const char *key, struct value member)
{
    const struct value added = {NODE_MAP, text_of(key), .members = {&member, 1}};
    return value_merged(map ? map : &(struct value){NODE_MAP}, &added);
}

static struct value bearer_header(const struct server *server)
{
    const struct secret *token = server->token;
    const struct value *empty = authorization_header(server);
    piece_list pieces = {0};
    *VECTOR_ADD(&pieces) = (struct piece){text_of("Bearer "), ORIGIN_SEPARATOR};
    *VECTOR_ADD(&pieces) =
        token->value.data ? (struct piece){token->value, ORIGIN_MANAGER, text_of(token->name)}
                          : (struct piece){text_of(""), ORIGIN_UNFETCHED, text_of(token->name)};
    struct value header = value_of_pieces(&pieces, NULL);
    header.key = empty ? empty->key : text_of("Authorization");
    return header;
}

static struct server with_token(const struct server *server)
{
    const struct value headers =
        with_member(server_value(server, ROLE_HEADERS), "headers", bearer_header(server));
    const struct value fields = with_member(server->fields, "", headers);
    struct server copy = *server;
    copy.fields = arena_copy(&fields, sizeof fields);
    memset(&copy.parts, 0, sizeof copy.parts);
    FOR_EACH(part, &server->parts)
        if (part->role != ROLE_HEADERS)
            *VECTOR_ADD(&copy.parts) = *part;
    *VECTOR_ADD(&copy.parts) = (struct part){ROLE_HEADERS, value_get(copy.fields, "headers"),
                                             .dialect = server->entry->dialect};
    return copy;
}

/* Without the header a client would fall back on its own login, which may be another account. */
static struct server without_token(const struct server *server, const char *profile,
                                   struct findings *findings)
{
    struct finding finding = entry_finding(
        server->entry, 0, "fetch-failed",
        format("left out of mcp.json and clients/: its login cannot be used: %s",
               server->token->failure),
        format("try again later, or run: %s", login_command_line(server->entry->label, profile)));
    finding.fails_strict = true;
    findings_add(findings, finding);
    return (struct server){server->entry, SERVER_WITHHELD};
}

/* `login` writes `bridge: true`, and a server that holds a secret has another way in. */
bool server_seems_to_need_login(const struct server *server)
{
    return server->login == LOGIN_MISSING && says_bridge(server, "true") &&
           !value_needs_hiding(server_value(server, ROLE_HEADERS)) &&
           !value_needs_hiding(server_value(server, ROLE_URL));
}

static void report_no_login(const struct server *server, const char *profile,
                            struct findings *findings)
{
    const char *command = login_command_line(server->entry->label, profile);
    findings_add(findings, entry_finding(server->entry, 0, "no-login",
                                         format("it has no login in the profile %s", profile),
                                         format("if it needs one, run: %s", command)));
}

server_list servers_with_tokens(const server_list *servers, const char *profile,
                                struct findings *findings)
{
    /* The list can be tens of megabytes, so it is copied only once a server differs. */
    server_list copies = *servers;
    FOR_EACH(server, servers) {
        if (server_seems_to_need_login(server))
            report_no_login(server, profile, findings);
        if (!server->token)
            continue;
        if (copies.items == servers->items)
            copies.items = arena_copy(servers->items, servers->count * sizeof *server);
        copies.items[server - servers->items] =
            server->token->failure ? without_token(server, profile, findings) : with_token(server);
    }
    return copies;
}
