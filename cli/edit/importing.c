#include "cli/edit/importing.h"

#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/path.h"

static bool is_to_be_stored(const struct lifted *lifted)
{
    return lifted->is_new && !lifted->file && !lifted->is_placeholder;
}

/* Only a literal secret can turn out to be one that a manager has already. */
static void fetch_if_needed(struct home *home, const found_list *found)
{
    struct import_plan trial = {0};
    plan_begin(&trial, home->result, found);
    if (!plan_finds_literal_secret(&trial, found))
        return;
    secret_list secrets = {0};
    const struct table *declared = &home->result->inputs.secrets;
    for (void *at = table_first(declared); at; at = table_next(declared, at))
        *VECTOR_ADD(&secrets) = table_value(at);
    const struct supplier supplier = supplier_for(home->invocation, &home->store, MAY_PROMPT);
    result_supply(home->result, &secrets, &supplier);
}

bool arrivals_prepare(struct home *home, struct import_plan *plan, found_list *found,
                      const struct manager *store)
{
    if (table_first(&home->result->inputs.secrets))
        fetch_if_needed(home, found);
    plan_begin(plan, home->result, found);
    plan_place(plan, found);
    const char *unproven = plan_write(plan, home->own, home->main);
    if (unproven) {
        complain("\"%s\" would not resolve to what its client has, so nothing was changed; move it "
                 "by hand",
                 unproven);
        return false;
    }
    FOR_EACH(lifted, &plan->lifter.secrets)
        if (is_to_be_stored(lifted))
            store_prepare_secret(home, store, lifted->name, lifted->value);
        else if (lifted->file)
            edit_put(home->own, NAMES("secrets", lifted->name),
                     json_from_label(format("file://%s", home_label(home, lifted->file))));
    return home_check(home) == STATUS_OK;
}

enum exit_status arrivals_commit(struct home *home, const struct import_plan *plan,
                                 const struct manager *store)
{
    FOR_EACH(lifted, &plan->lifter.secrets)
        if (is_to_be_stored(lifted) && !store_send_secret(home, store, lifted->name, lifted->value))
            return STATUS_FAILED;
    return home_save(home);
}

void arrivals_tell_of_secrets(const struct home *home, const struct import_plan *plan,
                              const struct manager *store)
{
    string_list names = {0};
    FOR_EACH(lifted, &plan->lifter.secrets)
        if (is_to_be_stored(lifted))
            string_list_add(&names, lifted->name);
        else if (lifted->is_placeholder)
            say("%s is only a placeholder so far. Run: mcpconf secret set %s", lifted->name,
                lifted->name);
    if (names.count > 0)
        say("Secrets, to %s: %s", store_label(home, store), join(&names, ", "));
}
