#include "cli/edit/names.h"

#include "core/base/spelling.h"

string_list server_names(const struct result *result)
{
    string_list names = {0};
    FOR_EACH(server, &result->servers)
        string_list_add(&names, text_string(server->entry->name));
    return names;
}

const struct server *server_named(const struct result *result, const char *name)
{
    FOR_EACH(server, &result->servers)
        if (text_is(server->entry->name, name))
            return server;
    const string_list names = server_names(result);
    const char *near = did_you_mean(name, &names);
    complain("there is no server \"%s\"%s", name, near[0] ? near : "; `mcpconf ls` lists them");
    return NULL;
}
