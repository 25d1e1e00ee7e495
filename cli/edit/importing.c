#include "cli/edit/importing.h"

#include "cli/columns.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/link/convert.h"
#include "core/link/write.h"

static bool is_to_be_stored(const struct extracted_secret *extracted)
{
    return extracted->is_new && extracted->value.data;
}

static bool has_literal_secret(const struct result *result, const found_list *found)
{
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (!server->problem && entry_has_literal_secret(result, server->entry))
                return true;
    return false;
}

static void fetch_all_secrets(struct config_edit *config)
{
    secret_list secrets = {0};
    const struct table *declared = &config->result->inputs.secrets;
    for (void *at = table_first(declared); at; at = table_next(declared, at))
        *VECTOR_ADD(&secrets) = table_value(at);
    const struct fetch_options options =
        fetch_options_for(config->invocation, &config->state, MAY_PROMPT);
    result_fetch_secrets(config->result, &secrets, &options);
}

bool importing_prepare(struct config_edit *config, struct import_plan *plan, found_list *found,
                       const struct manager *store)
{
    /* Only a literal secret can turn out to be one that a manager has already. */
    if (table_first(&config->result->inputs.secrets) && has_literal_secret(config->result, found))
        fetch_all_secrets(config);
    /* Whoever has deleted mcpconf.yaml is starting afresh. */
    if (config->own->original.data || config->main->original.data)
        plan->history = import_history_load(&config->state, config->result->inputs.profile.folder);
    plan_make(plan, config->result, found);
    const char *unproven = plan_write(plan, config->own, config->main);
    if (unproven) {
        complain("\"%s\" would not resolve to what its client has, so nothing was changed; move it "
                 "by hand",
                 unproven);
        return false;
    }
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (is_to_be_stored(extracted))
            secret_store_prepare(config, store, extracted->name, extracted->value);
        else if (extracted->variable)
            edit_put(config->own, NAMES("secrets", extracted->name),
                     json_from_label(format("env://%s", extracted->variable)));
        else if (extracted->file)
            edit_put(config->own, NAMES("secrets", extracted->name),
                     json_from_label(format("file://%s", config_label(config, extracted->file))));
    return config_check(config) == STATUS_OK;
}

/* The history only helps a later import, so this one succeeds without it. */
static void save_history(const struct config_edit *config, struct import_history history,
                         const struct secret_extractor *extractor)
{
    FOR_EACH(extracted, &extractor->secrets)
        if (extracted->value.data)
            import_history_add_secret(&history, extracted->name);
    const int error =
        import_history_save(&config->state, config->result->inputs.profile.folder, &history);
    if (error < 0)
        complain("a later import will not know of this one: %s",
                 state_describe_error(config->state.folder, error));
}

enum exit_status importing_commit(struct config_edit *config, const struct import_plan *plan,
                                  const struct manager *store)
{
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (is_to_be_stored(extracted) &&
            !secret_store_send(config, store, extracted->name, extracted->value))
            return STATUS_FAILED;
    if ((plan->aim == AIM_COPY ? config_save : config_save_alone)(config) != STATUS_OK)
        return STATUS_FAILED;
    save_history(config, plan->history, &plan->extractor);
    return STATUS_OK;
}

void importing_tell_of_secrets(const struct config_edit *config, const struct import_plan *plan,
                               const struct manager *store)
{
    string_list names = {0};
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (is_to_be_stored(extracted))
            string_list_add(&names, extracted->name);
        else if (extracted->variable)
            say("mcpconf stores another %s, so the shell's is read as %s.", extracted->variable,
                extracted->name);
    if (names.count > 0)
        print_hanging(
            TONE_PLAIN, "",
            format("Secrets, to %s: %s", secret_store_label(config, store), join(&names, ", ")));
}
