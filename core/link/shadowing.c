#include "core/link/shadowing.h"

#include "core/link/extract.h"
#include "core/secrets/declaration.h"

static bool is_shadowed(struct text name, const struct result *result,
                        const struct import_history *history)
{
    const struct secret *secret = table_get(&result->inputs.secrets, name);
    const struct text stored = stored_value(&result->inputs, name);
    if (secret ? secret_reads_variable(secret, name) : !stored.data)
        return false;
    const char *shells = environment_setting(&result->request->process.environment, name.data);
    return shells ? !stored.data || !text_is(stored, shells)
                  : import_history_has_secret(history, name.data);
}

struct table shadowed_among(const struct table *names, const struct result *result,
                            const struct import_history *history)
{
    struct table shadowed = {0};
    for (void *at = table_first(names); at; at = table_next(names, at))
        if (is_shadowed(table_key(at), result, history))
            table_put(&shadowed, table_key(at), result);
    return shadowed;
}

static struct table table_without(const struct table *table, const struct table *names)
{
    struct table rest = {0};
    for (void *at = table_first(table); at; at = table_next(table, at))
        if (!table_get(names, table_key(at)))
            table_put(&rest, table_key(at), table_value(at));
    return rest;
}

struct result context_without(const struct result *context, const struct table *names)
{
    struct result rest = *context;
    rest.inputs.secrets = table_without(&context->inputs.secrets, names);
    rest.inputs.scope.count = 0;
    FOR_EACH(variables, &context->inputs.scope) {
        struct variables *copy = VECTOR_ADD(&rest.inputs.scope);
        *copy = *variables;
        copy->by_name = table_without(&variables->by_name, names);
    }
    return rest;
}
