#include "core/state/link_environment.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

/* The path ignores XDG_DATA_HOME, which is one of the variables that a client may not pass on. */
static const char *path_of(const struct environment *environment, const char *config_home,
                           const char *client)
{
    return format("%s/.local/share/mcpconf/links/%.8s-%s.environment",
                  environment_home(environment), digest_of(text_of(config_home)), client);
}

json_t *link_environment_load(const struct environment *environment, const char *config_home,
                              const char *client)
{
    const char *path = path_of(environment, config_home, client);
    const struct text content = io_content(path, LIMIT_SETTING_BYTES);
    json_t *values = json_loadb(content.data, content.size, 0, NULL);
    return json_is_object(values) ? values : json_object();
}

int link_environment_save(const struct environment *environment, const char *config_home,
                          const char *client, const json_t *values)
{
    const char *path = path_of(environment, config_home, client);
    if (json_equal(values, link_environment_load(environment, config_home, client)))
        return 0;
    if (json_object_size(values) == 0)
        return io_remove(path);
    return private_save(path, text_of(json_line(values)));
}

/*
 * An entry passes a variable on by a reference. If it is unset, one client makes that empty, and
 * another leaves the reference as text, as Kiro does until the user has approved the name.
 */
static bool has_value(struct text name, const char *value)
{
    struct text rest = text_of(value);
    if (rest.size == 0 || !strchr("${", value[0]))
        return rest.size > 0;
    rest = text_after(rest, text_span(rest, "${"));
    text_skip(&rest, "env:");
    return !text_equals(text_take_until(&rest, '}'), name) || rest.size > 0;
}

struct environment link_environment_apply(const struct environment *given, const char *config_home,
                                          const char *client)
{
    struct environment environment = {0};
    const struct table *all = &given->values;
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (has_value(table_key(at), table_value(at)))
            table_put(&environment.values, table_key(at), table_value(at));
    const struct environment kept =
        environment_from_json(link_environment_load(given, config_home, client));
    environment_add_missing(&environment, &kept);
    /* An entry that 0.3.0 wrote has a list of its own. */
    environment_extend_path(&environment, environment_setting(given, "MCPCONF_PATH"));
    environment_extend_path(&environment, environment_setting(&kept, "MCPCONF_PATH"));
    return environment;
}
