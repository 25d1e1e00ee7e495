#include "core/clients/portable.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/base/path.h"

enum { MILLISECONDS_FROM = 1000 };

/* Takes each key out of a copy of the config, so that what is left over can be named. */
static json_t *take(json_t *rest, const char *key)
{
    json_t *value = json_incref(json_object_get(rest, key));
    json_object_del(rest, key);
    return value;
}

static enum transport transport_of(struct text type)
{
    static const char *const http[] = {"http",           "streamable-http", "streamable_http",
                                       "streamableHttp", "stdio",           NULL};
    if (text_is_any_case(type, "sse"))
        return TRANSPORT_SSE;
    return is_one_of(type.data, http) || text_is_any_case(type, "http") ? TRANSPORT_HTTP
                                                                        : TRANSPORT_OTHER;
}

/* A number may be quoted, as one from a reference always is. Others stay among the leftovers. */
static double take_duration(json_t *rest, const char *key)
{
    const json_t *value = json_object_get(rest, key);
    char *end = "";
    const double duration =
        json_is_string(value) ? strtod(json_string_value(value), &end) : json_number_value(value);
    if (*end || !(duration > 0))
        return 0;
    json_object_del(rest, key);
    return duration;
}

static void take_timeouts(json_t *rest, bool is_seconds, struct portable *server)
{
    const double timeout = take_duration(rest, "timeout");
    server->timeout_seconds = is_seconds || timeout < MILLISECONDS_FROM ? timeout : timeout / 1000;
    if (timeout == 0)
        server->timeout_seconds = take_duration(rest, "tool_timeout_sec");
    server->connect_timeout_seconds = take_duration(rest, "connect_timeout");
    if (server->connect_timeout_seconds == 0)
        server->connect_timeout_seconds = take_duration(rest, "startup_timeout_sec");
}

/* One name, or a list of them. */
static json_t *take_names(json_t *holder, const char *key)
{
    json_t *value = json_object_get(holder, key);
    json_t *names = json_is_string(value) ? json_pack("[O]", value) : value;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!json_is_string(json_array_get(names, i)))
            return NULL;
    if (!json_is_array(names))
        return NULL;
    json_incref(names);
    json_object_del(holder, key);
    return names;
}

static json_t *take_filter(json_t *rest, json_t *tools, const char *hermes_key,
                           const char *const *keys)
{
    json_t *names = take_names(tools, hermes_key);
    for (; !names && *keys; keys++)
        names = take_names(rest, *keys);
    return names;
}

static void take_filters(json_t *rest, struct portable *server)
{
    static const char *const only[] = {"includeTools", "enabled_tools", "allowedTools", NULL};
    static const char *const without[] = {"excludeTools", "disabled_tools", "disabledTools",
                                          "blockedTools", NULL};
    json_t *tools = json_copy(json_object_get(rest, "tools"));
    server->only_tools = take_filter(rest, tools, "include", only);
    server->without_tools = take_filter(rest, tools, "exclude", without);
    if (json_array_size(server->without_tools) == 0)
        server->without_tools = NULL;
    if (!json_is_object(tools))
        return;
    json_object_del(rest, "tools");
    for (void *at = json_object_iter(tools); at; at = json_object_iter_next(tools, at))
        string_list_add(&server->other_keys, format("tools.%s", text_label(table_key(at))));
}

static void take_local(json_t *rest, const struct result *result, struct portable *server)
{
    server->command = take(rest, "command");
    server->args = take(rest, "args");
    server->env = take(rest, "env");

    const char *workspace = result->inputs.workspace.path;
    const char *own = json_member_string(rest, "cwd");
    const char *cwd = own ? path_from(workspace, own) : workspace;
    server->has_own_cwd = strcmp(cwd, workspace) != 0;
    if (own || files_is_folder(result->files, workspace))
        server->cwd = json_string(cwd);
    if (own && server->cwd)
        json_object_del(rest, "cwd");
}

struct portable portable_from(const struct result *result, const struct resolved *resolved)
{
    static const char *const need_no_telling[] = {"type",     "transport",   "enabled",
                                                  "disabled", "description", NULL};
    json_t *rest = json_object();
    json_object_update(rest, resolved->config);
    struct portable server = {.resolved = resolved, .url = take(rest, "url")};
    if (server.url) {
        server.transport = transport_of(json_text(json_object_get(rest, "type")));
        server.headers = take(rest, "headers");
    } else {
        take_local(rest, result, &server);
    }
    take_timeouts(rest, resolved->server->timeout_is_seconds, &server);
    take_filters(rest, &server);

    for (void *at = json_object_iter(rest); at; at = json_object_iter_next(rest, at)) {
        const json_t *value = json_object_iter_value(at);
        const bool is_empty =
            json_is_null(value) || (json_is_array(value) && !json_array_size(value));
        if (!is_empty && !is_one_of(json_object_iter_key(at), need_no_telling))
            string_list_add(&server.other_keys, text_label(table_key(at)));
    }
    return server;
}
