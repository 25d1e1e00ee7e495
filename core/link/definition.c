#include "core/link/definition.h"

#include "core/clients/tool_filter.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"

struct result comparison_context(const struct result *result)
{
    struct request *request = arena_copy(result->request, sizeof *request);
    request->settings.no_env = true;
    struct result comparison = {request, result->files, .inputs = result->inputs};
    comparison.inputs.workspace = (struct workspace){"/dev/null/workspace"};
    comparison.inputs.marks_unset = true;
    return comparison;
}

static json_t *unless_empty(json_t *container)
{
    return json_array_size(container) + json_object_size(container) > 0 ? container : NULL;
}

static struct text argument(const struct printed_server *printed, size_t index)
{
    return json_text(json_array_get(printed->args, index));
}

static struct text program(const struct printed_server *printed)
{
    return path_basename(text_string(json_text(printed->command)));
}

static bool take_yes_flag(struct printed_server *printed)
{
    const bool has_flag = text_is(program(printed), "npx") &&
                          is_one_of(text_label(argument(printed, 0)), NAMES("-y", "--yes"));
    if (has_flag) {
        printed->args = json_copy(printed->args);
        json_array_remove(printed->args, 0);
    }
    return has_flag;
}

static void note_proxy(const struct printed_server *printed, struct match_key *match_key)
{
    const size_t skipped = is_one_of(text_label(program(printed)), NAMES("npx", "bunx", "pnpx"));
    struct text package = skipped ? argument(printed, 0) : program(printed);
    if (!text_is(text_take_until(&package, '@'), "mcp-remote"))
        return;
    const bool is_bare = json_array_size(printed->args) == skipped + 1;
    match_key->proxy = is_bare ? BARE_PROXY : PROXY_WITH_OPTIONS;
    match_key->url = text_string(argument(printed, skipped));
}

static const char *identity_of(const struct server *server, const struct printed_server *printed)
{
    json_t *login = json_object();
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (role_traits(role)->is_login_setting)
            entry_set(login, format("%u", role),
                      value_print(server_value(server, role), POLICY_REVEAL));
    const json_t *identity = json_pack(
        "{si sO* sO* sO* sO* sO* sO* sO* sO*}", "type", (int)printed->transport, "command",
        printed->command, "args", unless_empty(printed->args), "env", unless_empty(printed->env),
        "cwd", printed->has_own_cwd ? printed->cwd : NULL, "url", printed->url, "headers",
        unless_empty(printed->headers), "oauth", unless_empty(login), "envFile",
        value_print(value_get(server->fields, "envFile"), POLICY_REVEAL));
    return json_dumps(identity, JSON_SORT_KEYS | JSON_COMPACT);
}

struct match_key match_key_of(const struct result *comparison, const struct server *server)
{
    if (!server->fields)
        return (struct match_key){0};
    const struct print_options printing = {.workspace = &comparison->inputs.workspace,
                                           .files = comparison->files,
                                           .policy = POLICY_REVEAL};
    struct printed_server printed = server_print(server, &printing);
    struct match_key match_key = {.url = json_string_value(printed.url)};
    if (printed.command) {
        match_key.has_yes_flag = take_yes_flag(&printed);
        note_proxy(&printed, &match_key);
    }
    match_key.identity = identity_of(server, &printed);
    return match_key;
}

const char *filter_of(const struct server *server, const struct client *client)
{
    const struct tool_lists lists = tool_lists_of(server, client, POLICY_REVEAL);
    return lists.only || lists.without ? json_line(json_pack("[O?O?]", lists.only, lists.without))
                                       : "";
}

const char *identity_differences(const char *one, const char *other)
{
    json_t *ones = json_loads(one, JSON_ALLOW_NUL, NULL);
    json_t *others = json_loads(other, JSON_ALLOW_NUL, NULL);
    string_list keys = {0};
    for (const char *const *key =
             NAMES("command", "args", "env", "envFile", "cwd", "url", "type", "headers", "oauth");
         *key; key++) {
        const json_t *value = json_object_get(ones, *key);
        const json_t *counterpart = json_object_get(others, *key);
        if ((value || counterpart) && !json_equal(value, counterpart))
            string_list_add(&keys, *key);
    }
    return join(&keys, ", ");
}
