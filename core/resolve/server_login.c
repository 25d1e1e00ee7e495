#include "core/resolve/server_login.h"

#include "core/resolve/identity.h"
#include "core/secrets/login_index.h"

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

/* The address is part of the cache's key, so a refresh by any process outdates a cached token. */
static struct secret token_of(const struct scope *scope, const struct login_request *request,
                              const struct login_entry *entry)
{
    const char *program = scope->request->program ? scope->request->program : "mcpconf";
    return (struct secret){
        .name = login_secret_name(request->server),
        .at.file = login_path(request->folder, request->id, LOGIN_ENTRY),
        .manager = &login_manager,
        .address = entry->revision,
        .command = string_list_of(NAMES(program, "token", "--login", request->id, "--profile",
                                        request->profile, "--", request->server)),
        .user_home = scope_user_home(scope),
        .ttl_seconds = -1,
        .timeout_seconds = -1,
        .good_until = entry->lifetime.renews,
    };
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

enum login_state login_find(const struct scope *scope, struct table *tokens, struct server *server)
{
    const struct profile *profile = &scope->inputs->profile;
    if (!profile->name ||
        (server->transport != TRANSPORT_HTTP && server->transport != TRANSPORT_SSE) ||
        server_has_own_authorization(server) || says_bridge(server, "false"))
        return LOGIN_UNUSED;
    if (server_may_be_diverted(server))
        return LOGIN_FORBIDDEN;
    if (value_is_unfetched(server_value(server, ROLE_URL)))
        return LOGIN_UNKNOWN;
    const struct login_request request =
        login_request_for(server, profile->config_home, profile->name,
                          &scope->request->process.environment, scope->files);
    struct login_entry entry;
    if (login_entry_read(request.folder, request.id, scope->files, &entry) < 0 ||
        has_ended(&entry, scope->files))
        return client_credentials_are_used(&request.settings) ? LOGIN_AUTOMATIC : LOGIN_MISSING;
    server->token = table_slot(tokens, text_of(request.id), sizeof *server->token);
    if (!server->token->name)
        *server->token = token_of(scope, &request, &entry);
    return LOGIN_PRESENT;
}

static void add_token(struct server *server)
{
    const struct secret *token = server->token;
    piece_list pieces = {0};
    *VECTOR_ADD(&pieces) = (struct piece){text_of("Bearer "), ORIGIN_SEPARATOR};
    *VECTOR_ADD(&pieces) =
        token->value.data ? (struct piece){token->value, ORIGIN_MANAGER, text_of(token->name)}
                          : (struct piece){text_of(""), ORIGIN_UNFETCHED, text_of(token->name)};
    struct value header = value_of_pieces(&pieces, NULL);
    const struct value *empty = authorization_header(server);
    header.key = empty ? empty->key : text_of("Authorization");

    const struct value *own = server_value(server, ROLE_HEADERS);
    struct value headers = value_with(own ? own : &(struct value){NODE_MAP}, header);
    headers.key = text_of("headers");
    const struct value fields = value_with(server->fields, headers);
    server->fields = arena_copy(&fields, sizeof fields);
    const part_list parts = server->parts;
    server->parts = (part_list){0};
    FOR_EACH(part, &parts)
        if (part->role != ROLE_HEADERS)
            *VECTOR_ADD(&server->parts) = *part;
    *VECTOR_ADD(&server->parts) = (struct part){ROLE_HEADERS, value_get(server->fields, "headers"),
                                                .dialect = server->entry->dialect};
}

/* `login` writes `bridge: true`, and a server that holds a secret has another way in. */
bool server_seems_to_need_login(const struct server *server)
{
    return server->login == LOGIN_MISSING && says_bridge(server, "true") &&
           !value_needs_hiding(server_value(server, ROLE_HEADERS)) &&
           !value_needs_hiding(server_value(server, ROLE_URL));
}

server_list servers_with_tokens(const server_list *servers, const char *profile,
                                struct findings *findings)
{
    /* The list can be tens of megabytes, so it is copied only once a server differs. */
    server_list copies = *servers;
    FOR_EACH(server, servers) {
        const struct entry *entry = server->entry;
        if (server_seems_to_need_login(server))
            entry_report(
                findings, entry, 0, FINDING_NO_LOGIN,
                format("it has no login in the profile %s", profile),
                format("if it needs one, run: %s", login_command_line(entry->label, profile)));
        if (!server->token)
            continue;
        if (copies.items == servers->items)
            copies.items = arena_copy(servers->items, servers->count * sizeof *server);
        struct server *copy = &copies.items[server - servers->items];
        if (!server->token->failure) {
            add_token(copy);
            continue;
        }
        /* Without the header a client would use its own login, which may be another account. */
        *copy = (struct server){entry, SERVER_WITHHELD};
        entry_report(
            findings, entry, 0, FINDING_FETCH_FAILED,
            format("left out of mcp.json and clients/: its login cannot be used: %s",
                   server->token->failure),
            format("try again later, or run: %s", login_command_line(entry->label, profile)));
    }
    return copies;
}
