#include "core/clients/portable.h"

#include "core/clients/tool_filter.h"
#include "core/base/json.h"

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

static double seconds_of(const struct server *server, enum role role, const struct client *client)
{
    const struct part *chosen = server_part(server, role);
    FOR_EACH(part, &server->parts)
        if (client && part->client == client && part->role == role)
            chosen = part;
    return chosen ? chosen->seconds : 0;
}

struct printed_server server_print(const struct server *server,
                                   const struct print_options *printing)
{
    const enum policy policy = printing->policy;
    const struct tool_lists tools = tool_lists_of(server, printing->client, policy);
    struct printed_server printed = {
        .transport = server->transport,
        .command = value_print(server_value(server, ROLE_COMMAND), policy),
        .args = value_print(server_value(server, ROLE_ARGS), policy),
        .env = value_print(server_value(server, ROLE_ENV), policy),
        .url = value_print(server_value(server, ROLE_URL), policy),
        .headers = value_print(server_value(server, ROLE_HEADERS), policy),
        .only_tools = tools.only,
        .without_tools = tools.without,
        .timeout_seconds = seconds_of(server, ROLE_TIMEOUT, printing->client),
        .connect_timeout_seconds = seconds_of(server, ROLE_CONNECT_TIMEOUT, printing->client),
    };
    if (printed.command)
        print_cwd(server, printing, &printed);
    return printed;
}
