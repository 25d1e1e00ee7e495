#include "core/import/compare.h"

#include "core/adapter/translation.h"
#include "core/base/json.h"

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

const char *server_identity(const struct result *comparison, const struct entry *entry)
{
    const struct server server = resolve_alone(comparison, entry);
    if (!server.fields)
        return NULL;
    const struct print_options printing = {.workspace = &comparison->inputs.workspace,
                                           .files = comparison->files,
                                           .policy = POLICY_REVEAL};
    const struct printed_server printed = server_print(&server, &printing);
    json_t *identity = json_pack(
        "{si sO* sO* sO* sO* sO* sO* sO* sO* sO*}", "transport", (int)printed.transport, "command",
        printed.command, "args", unless_empty(printed.args), "env", unless_empty(printed.env),
        "cwd", printed.has_own_cwd ? printed.cwd : NULL, "url", printed.url, "headers",
        unless_empty(printed.headers), "only", printed.only_tools, "without", printed.without_tools,
        "envFile", value_print(value_get(server.fields, "envFile"), POLICY_REVEAL));
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (role_traits(role)->is_login_setting)
            entry_set(identity, format("%u", role),
                      value_print(server_value(&server, role), POLICY_REVEAL));
    return json_dumps(identity, JSON_SORT_KEYS | JSON_COMPACT);
}
