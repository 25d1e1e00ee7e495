#include "cli/check/as_client.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool is_withheld(const struct server_starter *starter, const char *name)
{
    for (const char *const *pattern = starter->withheld_variables; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
            return true;
    return starter->passed_variables && !is_one_of(name, starter->passed_variables);
}

string_list variables_withheld_by(const struct client *client)
{
    const struct table ours = environment_of_this_process().values;
    string_list names = {0};
    for (void *at = table_first(&ours); client && at; at = table_next(&ours, at))
        if (is_withheld(&client->starter, text_string(table_key(at))))
            string_list_add(&names, text_string(table_key(at)));
    return names;
}

static struct start_limit limit_by_key(const char *key, double seconds)
{
    return (struct start_limit){seconds, format("its %s of %g s", key, seconds),
                                "raise that, or its client will give up"};
}

static struct start_limit usual_limit(const struct client *client, const char *key)
{
    const char *variable = client->starter.start_variable;
    const char *milliseconds = variable ? getenv(variable) : NULL;
    const double chosen = milliseconds ? strtod(milliseconds, NULL) / 1000 : 0;
    const double seconds = chosen > 0 ? chosen : client->starter.start_seconds;
    return (struct start_limit){seconds, format("the %g s that %s waits", seconds, client->name),
                                variable ? format("raise %s, in milliseconds", variable)
                                         : format("give it a longer %s", key)};
}

struct start_limit start_limit_of(const struct client *client, const struct server_start *start)
{
    const bool by_timeout = client && client->starter.timeout_limits_start;
    const bool by_connect_timeout = !client || client->format.abilities & CAN_CONNECT_TIMEOUT;
    if (by_timeout && start->timeout_seconds > 0)
        return limit_by_key("timeout", start->timeout_seconds);
    if (!client || (by_connect_timeout && start->connect_timeout_seconds > 0))
        return limit_by_key("connect_timeout", start->connect_timeout_seconds);
    return usual_limit(client, by_timeout ? "timeout" : "connect_timeout");
}
