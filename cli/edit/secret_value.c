#include "cli/edit/secret_value.h"

#include <errno.h>

#include "cli/edit/secret_list.h"
#include "cli/prompt.h"
#include "cli/supply.h"
#include "core/base/limits.h"
#include "core/base/path.h"

void secret_tell_of_binding(const struct config_edit *config, const char *name)
{
    const struct binding *binding = table_get(&config->result->inputs.bindings, text_of(name));
    if (binding)
        say("It stays bound to %s, by %s.", binding_label(binding),
            config_label(config, position_label(binding->at)));
}

enum exit_status secret_save(struct config_edit *config, const char *name)
{
    const enum exit_status status = config_save(config);
    forget_secrets(&config->state, config->result->inputs.profile.folder, name);
    return status;
}

/* With no --store, a name that is in the keyring or pass stays there. False after a message. */
static bool choose_store(const struct config_edit *config, const char *flag, const char *name,
                         const struct manager **store)
{
    const struct secret *old = table_get(&config->result->inputs.secrets, text_of(name));
    if (flag || !old)
        return secret_store_choose(config, flag, store);
    *store = old->manager;
    if (old->manager && old->manager->store_command)
        return true;
    complain("%s is linked in %s; change it in its manager, or name a --store to move it to", name,
             position_label(old->at));
    return false;
}

enum exit_status secret_put(struct config_edit *config, const char *store, const char *name,
                            struct text value)
{
    const struct manager *manager;
    if (!choose_store(config, store, name, &manager))
        return STATUS_FAILED;
    secret_store_adopt(config, manager, name);
    secret_store_prepare(config, manager, name, value);
    if (config_check(config) != STATUS_OK || !secret_store_send(config, manager, name, value) ||
        secret_save(config, name) != STATUS_OK)
        return STATUS_FAILED;
    say("%s of the profile %s is in %s.", name, config->result->inputs.profile.name,
        secret_store_label(config, manager));
    secret_tell_of_binding(config, name);
    const struct secret *item = secret_store_item(config, name);
    return !item || item->manager == manager || secret_store_delete(config, item) ? STATUS_OK
                                                                                  : STATUS_FAILED;
}

enum exit_status secret_remove(struct config_edit *config, const char *name)
{
    dotenv_put(&config->secrets, name, (struct text){0});
    secret_store_link(config, name, NULL);
    if (!saved_is_changed(&config->secrets) &&
        !table_get(&config->result->inputs.secrets, text_of(name)))
        return complain_of_unknown_secret(config, name);
    const struct secret *item = secret_store_item(config, name);
    if (secret_save(config, name) != STATUS_OK || (item && !secret_store_delete(config, item)))
        return STATUS_FAILED;
    say("Removed %s from the profile %s.", name, config->result->inputs.profile.name);
    secret_tell_of_binding(config, name);
    return STATUS_OK;
}

static enum exit_status read_value(const char *name, struct text *value)
{
    const int error = read_secret_value(name, value);
    if (error == -EFBIG)
        return complain("the value is past the limit of %d bytes; nothing was changed",
                        LIMIT_SECRET_BYTES);
    return error < 0 ? complain("cannot read the value: %s", strerror(-error)) : STATUS_OK;
}

static enum exit_status lock_and_put(const struct invocation *invocation, const char *store,
                                     const char *name, struct text value)
{
    if (value.size == 0 || !text_is_utf8(value) || memchr(value.data, '\0', value.size))
        return complain("the value is empty, or is not text; nothing was changed");
    const struct arena_mark unlocked = arena_mark();
    struct config_edit config;
    const enum exit_status status =
        config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE, &config)
            ? secret_put(&config, store, name, value)
            : STATUS_FAILED;
    arena_rewind(unlocked);
    return status;
}

enum exit_status secret_set(const struct invocation *invocation, const char *store,
                            const char *name)
{
    struct text value;
    return read_value(name, &value) == STATUS_OK ? lock_and_put(invocation, store, name, value)
                                                 : STATUS_FAILED;
}

enum exit_status secret_ask(const struct invocation *invocation, const char *store,
                            const char *name, const char *purpose, bool *is_set)
{
    fflush(stdout);
    tell("%s is for %s. Press Enter to leave it for later.", name, purpose);
    struct text value;
    if (read_value(name, &value) != STATUS_OK)
        return STATUS_FAILED;
    *is_set = value.size > 0;
    return *is_set ? lock_and_put(invocation, store, name, value) : STATUS_OK;
}

const char *secret_set_command_line(const struct invocation *invocation, const char *name)
{
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    return format("mcpconf secret set %s%s%s", path_quoted(name), profile ? " --profile " : "",
                  profile ? profile : "");
}
