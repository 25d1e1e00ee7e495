#include "core/secrets/secret_store.h"

#include "core/secrets/fetch.h"

const char *secret_store_read(const struct caller *caller, const struct secret *item,
                              struct text *value)
{
    struct secret copy = *item;
    struct secret *wanted = &copy;
    const struct fetch_options options = {.may_fetch = true, .has_terminal = caller->has_terminal};
    secrets_fetch(&(secret_list){&wanted, 1}, &options, caller, &(struct files){0});
    *value = copy.value;
    return copy.failure;
}

static const char *why_unfit(const struct manager *store, struct text value)
{
    if (store->holds_one_line && text_contains(value, "\n"))
        return "it has several lines, and only the first would be read";
    return store->longest_value && value.size > store->longest_value ? "it is too long" : NULL;
}

const char *secret_store_write(const struct caller *caller, const struct secret *item,
                               struct text value)
{
    const struct manager *store = item->manager;
    const struct text input =
        store->holds_one_line ? text_of(format("%s\n", text_string(value))) : value;
    const char *failure = why_unfit(store, value);
    if (!failure)
        failure = call_run(caller, item, store->store_command(item->address), input).failure;
    struct text stored;
    if (!failure)
        failure = secret_store_read(caller, item, &stored);
    return failure || text_equals(stored, value) ? failure : "it does not read back as it was sent";
}

const char *secret_store_remove(const struct caller *caller, const struct secret *item)
{
    const string_list command = item->manager->remove_command(item->address);
    return call_run(caller, item, command, (struct text){0}).failure;
}
