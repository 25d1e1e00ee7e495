#include "core/secrets/manager.h"

static const struct manager *const managers[] = {&keyring_manager, &pass_manager, &op_manager,
                                                 &sops_manager,    &file_manager, &env_manager};

const struct manager *manager_for_address(struct text *address)
{
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        if (text_skip(address, format("%s://", managers[i]->name)))
            return managers[i];
    return NULL;
}

const struct manager *manager_named(const char *name)
{
    struct text address = text_of(format("%s://", name));
    const struct manager *manager = manager_for_address(&address);
    return manager == &env_manager ? NULL : manager;
}

const char *manager_schemes(void)
{
    string_list schemes = {0};
    for (size_t i = 0; i < COUNT_OF(managers); i++)
        string_list_add(&schemes, format("%s://", managers[i]->name));
    return join(&schemes, ", ");
}

void drop_final_newline(struct text *text)
{
    text->size -= text_ends_with(*text, "\r\n") ? 2 : text_ends_with(*text, "\n");
}
