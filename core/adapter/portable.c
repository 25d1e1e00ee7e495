#include "core/adapter/portable.h"

#include "core/base/json.h"

static json_t *names_in(const struct value *value, enum policy policy)
{
    json_t *printed = value_print(value, policy);
    return json_is_string(printed) ? json_pack("[O]", printed) : printed;
}

static bool lists(const json_t *names, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

/* NULL stands for all names. */
static json_t *common_names(json_t *names, json_t *others)
{
    if (!names || !others)
        return names ? names : others;
    json_t *common = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        if (lists(others, json_array_get(names, i)))
            json_array_append(common, json_array_get(names, i));
    return common;
}

static void print_filters(const struct server *server, enum policy policy,
                          struct printed_server *printed)
{
    const struct part *only = server_part(server, ROLE_ONLY_TOOLS);
    const struct part *without = server_part(server, ROLE_WITHOUT_TOOLS);
    const json_t *all = json_string("*");
    printed->only_tools = only ? names_in(only->value, policy) : NULL;
    if (lists(printed->only_tools, all))
        printed->only_tools = NULL;
    const bool is_cancelled = only && without && only->dialect->include_wins && only->parent &&
                              only->parent == without->parent;
    json_t *denied = without && !is_cancelled ? names_in(without->value, policy) : json_array();
    for (const struct entry *entry = server->entry; entry; entry = entry->change) {
        printed->only_tools = common_names(printed->only_tools, entry->only_tools);
        json_array_extend(denied, entry->without_tools);
    }
    if (lists(denied, all))
        printed->only_tools = json_array();
    printed->without_tools = json_array_size(denied) > 0 ? denied : NULL;
}

static void print_cwd(const struct server *server, const struct print_options *printing,
                      struct printed_server *printed)
{
    const struct value *own = server_value(server, ROLE_CWD);
    const char *workspace = printing->workspace->path;
    const char *cwd = own ? workspace_path_to(printing->workspace, printing->files,
                                              text_string(value_text(own, printing->policy)))
                          : workspace;
    printed->has_own_cwd = strcmp(cwd, workspace) != 0;
    if (own || files_is_folder(printing->files, workspace))
        printed->cwd = json_string(cwd);
}

static double seconds_of(const struct server *server, enum role role)
{
    const struct part *part = server_part(server, role);
    return part ? part->seconds : 0;
}

struct printed_server server_print(const struct server *server,
                                   const struct print_options *printing)
{
    const enum policy policy = printing->policy;
    struct printed_server printed = {
        .transport = server->transport,
        .command = value_print(server_value(server, ROLE_COMMAND), policy),
        .args = value_print(server_value(server, ROLE_ARGS), policy),
        .env = value_print(server_value(server, ROLE_ENV), policy),
        .url = value_print(server_value(server, ROLE_URL), policy),
        .headers = value_print(server_value(server, ROLE_HEADERS), policy),
        .timeout_seconds = seconds_of(server, ROLE_TIMEOUT),
        .connect_timeout_seconds = seconds_of(server, ROLE_CONNECT_TIMEOUT),
    };
    if (printed.command)
        print_cwd(server, printing, &printed);
    print_filters(server, policy, &printed);
    return printed;
}
