#include "cli/edit/secret_list.h"

#include "core/base/json.h"
#include "core/base/spelling.h"
#include "core/secrets/declaration.h"

json_t *secrets_stored(const struct config_edit *config)
{
    json_t *all = json_object();
    const struct table *variables = &config->result->inputs.scope.items[0].by_name;
    for (void *at = table_first(variables); at; at = table_next(variables, at)) {
        const struct variable *variable = table_value(at);
        /* A line of an unquoted key reads as a name with no value. */
        if (variable && text_is_utf8(table_key(at)) &&
            text_span(variable->value, "=") < variable->value.size)
            json_put(all, table_key(at),
                     json_pack("{ss so}", "store", "env", "address",
                               json_from_label(config->secrets.path)));
    }
    const struct table *secrets = &config->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at)) {
        const struct secret *secret = table_value(at);
        const char *store = secret->manager ? secret->manager->name : "unknown";
        const char *address = !secret->manager  ? position_label(secret->at)
                              : secret->address ? format("%s://%s", store, secret->address)
                                                : secret->command.items[0];
        json_put(all, table_key(at),
                 json_pack("{ss so}", "store", store, "address", json_from_label(address)));
    }
    const struct table *bindings = &config->result->inputs.bindings;
    for (void *at = table_first(bindings); at; at = table_next(bindings, at))
        if (!json_object_get(all, table_key(at).data))
            json_put(all, table_key(at),
                     json_pack("{ss so}", "store", "none", "address",
                               json_from_label(
                                   position_label(((const struct binding *)table_value(at))->at))));
    return all;
}

enum exit_status complain_of_unknown_secret(const struct config_edit *config, const char *name)
{
    string_list names = {0};
    json_t *all = secrets_stored(config);
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        if (strcmp(json_object_iter_key(at), name) != 0)
            string_list_add(&names, json_object_iter_key(at));
    return complain("the profile %s has no secret %s%s", config->result->inputs.profile.name, name,
                    did_you_mean(name, &names));
}

bool secret_is_stored(const struct config_edit *config, const char *name)
{
    const char *store = json_member_string(json_object_get(secrets_stored(config), name), "store");
    return store && strcmp(store, "none") != 0;
}

json_t *secrets_missing(const struct result *result)
{
    json_t *missing = json_object();
    FOR_EACH(server, &result->servers) {
        struct table seen = {0};
        FOR_EACH(use, &server->uses)
            if (use->is_missing && !table_get(&seen, text_of(use->name))) {
                table_put(&seen, text_of(use->name), use);
                json_array_append(json_member_or_new(missing, use->name, json_array),
                                  json_from_label(server->entry->label));
            }
    }
    return missing;
}
