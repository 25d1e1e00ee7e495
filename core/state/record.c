#include "core/state/record.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

/* NAME=value entries that end in NUL, like an environment: a path need not be UTF-8. */
static const char first_entry[] = "mcpconf-session=1";
static const char last_entry[] = "end=1";

static void put(struct buffer *record, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_add_string(record, format("%s=%s", name, value));
    buffer_add_char(record, '\0');
}

static void put_process(struct buffer *record, const char *name, struct process_id id)
{
    put(record, name, id.pid ? format("%d %llu", id.pid, id.started) : NULL);
}

struct text record_encode(const struct session *session)
{
    struct buffer record = {0};
    buffer_add(&record, (struct text){first_entry, sizeof first_entry});
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        put(&record, setting_name(setting), session->settings.value[setting]);
    put(&record, "no-env", session->settings.no_env ? "1" : NULL);
    put(&record, "profile-is-unasked", session->settings.profile_is_implicit ? "1" : NULL);
    put(&record, "inherited-profile", session->settings.inherited_profile);
    put(&record, "made-by-hook", session->made_by_hook ? "1" : NULL);
    put_process(&record, "owner", session->owner);
    put_process(&record, "keeper", session->holder);
    put(&record, "boot", session->pid_scope.boot);
    put(&record, "pid-namespace", session->pid_scope.pid_namespace);
    put(&record, "follows-client", session->follows_client ? "1" : NULL);
    buffer_add(&record, (struct text){last_entry, sizeof last_entry});
    return buffer_text(&record);
}

static bool get_process(const struct environment *fields, const char *name, struct process_id *id)
{
    const char *value = environment_setting(fields, name);
    if (!value)
        return true;
    char *end = NULL;
    const long pid = strtol(value, &end, 10);
    *id = (struct process_id){(pid_t)pid, strtoull(end, &end, 10)};
    return pid > 0 && pid <= INT_MAX && *end == '\0';
}

/* A run of zeroes is what a lost disk block reads as. */
static bool is_whole(struct text record)
{
    return record.size >= sizeof first_entry + sizeof last_entry &&
           memcmp(record.data, first_entry, sizeof first_entry) == 0 &&
           memcmp(text_end(record) - sizeof last_entry, last_entry, sizeof last_entry) == 0 &&
           !memmem(record.data, record.size, "\0\0", 2);
}

int record_decode(struct text record, struct session *session)
{
    if (!is_whole(record))
        return -EUCLEAN;
    const struct environment fields = environment_from_block(record);
    struct session decoded = {
        .settings.no_env = environment_setting(&fields, "no-env") != NULL,
        .settings.inherited_profile = environment_setting(&fields, "inherited-profile"),
        .made_by_hook = environment_setting(&fields, "made-by-hook") != NULL,
        .pid_scope.boot = environment_setting(&fields, "boot"),
        .pid_scope.pid_namespace = environment_setting(&fields, "pid-namespace"),
        .follows_client = environment_setting(&fields, "follows-client") != NULL,
    };
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = environment_setting(&fields, setting_name(setting));
        if (value && settings_set(&decoded.settings, setting, text_of(value)) < 0)
            return -EUCLEAN;
    }
    decoded.settings.profile_is_implicit =
        environment_setting(&fields, "profile-is-unasked") != NULL;
    if (!get_process(&fields, "owner", &decoded.owner) ||
        !get_process(&fields, "keeper", &decoded.holder) ||
        (decoded.owner.pid && !(decoded.pid_scope.boot && decoded.pid_scope.pid_namespace)))
        return -EUCLEAN;
    *session = decoded;
    return 0;
}
