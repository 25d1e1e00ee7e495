/* Codex. It reads TOML and expands nothing, but three of its keys hold the names of variables. */
#include <errno.h>

#include "core/adapter/client.h"
#include "core/adapter/rewrite.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/launch/launchers.h"
#include "core/parse/toml_print.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    const char *dot = strrchr(source->path, '.');
    return dot && text_is_any_case(text_of(dot), ".toml");
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    map_rename(draft->map, "http_headers", "headers");
    const struct node *token = node_get(draft->map, "bearer_token_env_var");
    if (node_text(token).size > 0)
        map_add_under(draft->map, "headers", text_of("Authorization"),
                      reference_to("Bearer ", token));
    map_add_optional_variables(draft->map);
}

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    json_t *entry = json_object();
    entry_set(entry, "command", server->command);
    entry_set(entry, "args", server->args);
    entry_set(entry, "env", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "http_headers", server->headers);
    entry_set(entry, "enabled_tools", server->only_tools);
    entry_set(entry, "disabled_tools", server->without_tools);
    entry_set(entry, "tool_timeout_sec", seconds(server->timeout_seconds));
    entry_set(entry, "startup_timeout_sec", seconds(server->connect_timeout_seconds));
    return entry;
}

/* Codex looks a name up in its own environment, which has nothing of our secret files. */
static bool codex_can_look_up(const struct server *server, const json_t *name)
{
    FOR_EACH(use, &server->uses)
        if (text_is(json_text(name), use->name))
            return use->origin == ORIGIN_ENVIRONMENT || use->origin == ORIGIN_UNSET;
    return false;
}

static void give_header_names_back(const struct server *server, json_t *entry)
{
    json_t *headers = json_object_get(entry, "http_headers");
    json_t *token = value_print(value_get(server->fields, "bearer_token_env_var"), POLICY_REVEAL);
    if (codex_can_look_up(server, token)) {
        entry_set(entry, "bearer_token_env_var", token);
        json_object_del(headers, "Authorization");
    }
    json_t *named = value_print(value_get(server->fields, "env_http_headers"), POLICY_REVEAL);
    const char *header;
    json_t *name;
    json_object_foreach(named, header, name)
        if (codex_can_look_up(server, name)) {
            entry_set(json_member_or_new(entry, "env_http_headers", json_object), header, name);
            json_object_del(headers, header);
        }
}

static void give_variable_names_back(const struct server *server, json_t *entry)
{
    json_t *items = value_print(value_get(server->fields, "env_vars"), POLICY_REVEAL);
    size_t index;
    json_t *item;
    json_array_foreach(items, index, item) {
        const json_t *name = json_is_object(item) ? json_object_get(item, "name") : item;
        if (codex_can_look_up(server, name)) {
            json_array_append(json_member_or_new(entry, "env_vars", json_array), item);
            json_object_del(json_object_get(entry, "env"), json_text(name).data);
        }
    }
}

static void finish(const struct translation *translation, json_t *entry)
{
    if (translation->typed->entry->dialect != &codex_client.dialect ||
        translation->printing->exec_argv.count > 0)
        return;
    (translation->server.url ? give_header_names_back
                             : give_variable_names_back)(translation->typed, entry);
}

static void print_table(struct buffer *toml, struct text name, json_t *entry)
{
    buffer_add_string(toml,
                      format("%s[mcp_servers.%s]\n", toml->size > 0 ? "\n" : "", toml_key(name)));
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at)) {
        buffer_add_string(toml, format("%s = ", toml_key(table_key(at))));
        buffer_add_string(toml, toml_value(json_object_iter_value(at)));
        buffer_add_char(toml, '\n');
    }
}

static int print(json_t *file, struct text *printed)
{
    struct buffer toml = {0};
    json_t *entries = json_object_get(file, "mcp_servers");
    if (json_object_size(entries) == 0)
        buffer_add_string(&toml, "# no servers\n");
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        print_table(&toml, table_key(at), json_object_iter_value(at));
    if (toml.size > LIMIT_OUTPUT_BYTES)
        return -EFBIG;
    *printed = buffer_text(&toml);
    return 0;
}

const struct client codex_client = {
    .name = "codex",
    .user_places = USER_PLACES({"CODEX_HOME", ".codex", "config.toml"}),
    .dialect =
        {
            .expands_nothing = true,
            .places = NAMES("mcp_servers"),
            .keys = KEYS({"tool_timeout_sec", ROLE_TIMEOUT, UNIT_SECONDS},
                         {"startup_timeout_sec", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
                         {"startup_timeout_ms", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS},
                         {"http_headers_helper", ROLE_HEADERS_HELPER},
                         {"oauth/client_id", ROLE_CLIENT_ID},
                         {"oauth/client_secret", ROLE_CLIENT_SECRET},
                         {"oauth/callback_port", ROLE_CALLBACK_PORT},
                         {"oauth/callback_url", ROLE_REDIRECT_URI}, {"scopes", ROLE_SCOPES},
                         {"bearer_token_env_var", ROLE_REMARK}, {"env_http_headers", ROLE_REMARK},
                         {"env_vars", ROLE_REMARK}),
            .own_keys = NAMES("required", "auth", "oauth", "oauth_resource", "tools",
                              "default_tools_approval_mode", "supports_parallel_tool_calls",
                              "http_headers_helper_env_vars"),
            .recognises = recognises,
            .adapt = adapt,
        },
    .format =
        {
            .file_name = "codex.toml",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "mcp_servers",
            .abilities =
                CAN_CWD | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT | CAN_CONNECT_TIMEOUT,
            .name_characters = ASCII_WORD "-:@/.",
            .translate = translate,
            .finish = finish,
            .print = print,
        },
    .launcher =
        {
            .program = "codex",
            .value_flags = NAMES(
                "-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env",
                "--env", "-i", "--image", "-m", "--model", "--local-provider", "-p", "--profile",
                "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval"),
            .folder_flags = NAMES("--cd", "-C"),
            .worktree_flags = NAMES("--worktree"),
            .serverless_subcommands = NAMES("apply", "cloud", "completion", "features", "help",
                                            "login", "logout", "plugin", "update"),
            .unconfigurable_subcommands = NAMES("remote-control"),
            .link_folder = codex_home,
            .plan = plan_codex,
        },
};
