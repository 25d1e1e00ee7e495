#include "cli/edit/importing.h"

#include "cli/query.h"
#include "core/base/limits.h"
#include "core/link/convert.h"

static void fetch_all_secrets(struct config_edit *config)
{
    secret_list secrets = {0};
    const struct table *declared = &config->result->inputs.secrets;
    for (void *at = table_first(declared); at; at = table_next(declared, at))
        *VECTOR_ADD(&secrets) = table_value(at);
    const struct fetch_options options = fetch_options_for(config->result->request, MAY_PROMPT);
    result_fetch_secrets(config->result, &secrets, &options);
}

void importing_prepare(struct config_edit *config, struct import_plan *plan, found_list *found)
{
    struct result *result = config->result;
    size_t count = result->servers.count;
    bool has_literal_secret = false;
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers) {
            count += !server->is_ours;
            if (!has_literal_secret && !server->problem && table_first(&result->inputs.secrets))
                has_literal_secret = entry_has_literal_secret(result, server->entry);
        }
    if (!plan->keeps_names && count > LIMIT_IMPORTED_SERVERS)
        die("these entries and the profile's servers are past the limit of %d, so nothing was "
            "changed",
            LIMIT_IMPORTED_SERVERS);
    /* Only a literal secret can turn out to be one that a manager has already. */
    if (has_literal_secret)
        fetch_all_secrets(config);
    /* Whoever has deleted mcpconf.yaml is starting afresh. */
    if (config->own->original.data || config->main->original.data)
        plan->history = import_history_load(&config->state, result->inputs.profile.folder);
    plan_make(plan, result, found);
    die_on(plan_write(plan, config));
    config_check(config);
}

void importing_commit(struct config_edit *config, const struct import_plan *plan)
{
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (secret_is_to_store(extracted))
            die_on(secret_store_value(config, plan->store, extracted->name, extracted->value));
    (plan->aim == AIM_COPY ? config_save : config_save_alone)(config);
    /* The history only helps a later import, so this one succeeds without it. */
    const int error =
        import_history_save(&config->state, config->result->inputs.profile.folder, &plan->history);
    if (error < 0)
        complain("a later import will not know of this one: %s",
                 state_describe_error(config->state.folder, error));
}

void importing_tell_of_secrets(const struct config_edit *config, const struct import_plan *plan)
{
    string_list names = {0};
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (secret_is_to_store(extracted))
            string_list_add(&names, extracted->name);
        else if (extracted->manager == &env_manager)
            say("mcpconf stores another %s, so the shell's is read as %s.", extracted->address,
                extracted->name);
    if (names.count > 0)
        print_hanging(TONE_PLAIN, "",
                      format("Secrets, to %s: %s", secret_store_label(config, plan->store),
                             join(&names, ", ")));
}
