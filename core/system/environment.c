#include "core/system/environment.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/base/path.h"

enum { PASSWD_ENTRY_BYTES = 16384 };

static void add_entry(struct environment *environment, const char *entry)
{
    const char *equals = strchr(entry, '=');
    /* The first of two wins, as in getenv(). */
    if (equals && !environment_get(environment, text_between(entry, equals)))
        table_put(&environment->values, text_between(entry, equals), equals + 1);
}

struct environment environment_from_block(struct text block)
{
    struct environment environment = {.block = block};
    while (block.size > 0)
        add_entry(&environment, text_take_until(&block, '\0').data);
    return environment;
}

struct environment environment_of_this_process(void)
{
    struct environment environment = {0};
    for (char **entry = environ; *entry; entry++)
        add_entry(&environment, *entry);
    return environment;
}

void environment_block_add(struct buffer *block, const char *name, const char *value)
{
    if (value)
        buffer_add_terminated(block, format("%s=%s", name, value));
}

struct environment environment_from_json(json_t *object)
{
    struct environment environment = {0};
    FOR_EACH_JSON(member, object)
        if (member.key)
            environment_set(&environment, member.key, json_text(member.value).data);
    return environment;
}

string_list environment_entries(const struct environment *environment)
{
    const struct table *values = &environment->values;
    string_list entries = {0};
    for (void *at = table_first(values); at; at = table_next(values, at))
        string_list_add(&entries,
                        format("%s=%s", table_key(at).data, (const char *)table_value(at)));
    return entries;
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    table_put(&environment->values, text_of(name), value);
}

void environment_add_all(struct environment *environment, const struct environment *more)
{
    for (void *at = table_first(&more->values); at; at = table_next(&more->values, at))
        table_put(&environment->values, table_key(at), table_value(at));
}

void environment_add_missing(struct environment *environment, const struct environment *more)
{
    for (void *at = table_first(&more->values); at; at = table_next(&more->values, at))
        if (!environment_get(environment, table_key(at)))
            table_put(&environment->values, table_key(at), table_value(at));
}

const char *environment_get(const struct environment *environment, struct text name)
{
    return table_get(&environment->values, name);
}

const char *environment_setting(const struct environment *environment, const char *name)
{
    const char *value = environment_get(environment, text_of(name));
    return value && value[0] ? value : NULL;
}

const char *environment_home(const struct environment *environment)
{
    const char *home = environment_setting(environment, "HOME");
    if (home)
        return home;
    struct passwd storage, *user = NULL;
    char *strings = arena_alloc(PASSWD_ENTRY_BYTES);
    if (getpwuid_r(getuid(), &storage, strings, PASSWD_ENTRY_BYTES, &user) == ENOMEM)
        arena_exhausted();
    return user ? user->pw_dir : "/";
}

const char *environment_folder(const struct environment *environment, const char *name,
                               const char *fallback)
{
    const char *folder = environment_setting(environment, name);
    if (folder && path_is_absolute(folder))
        return folder;
    return path_join(environment_home(environment), fallback);
}

void environment_extend_path(struct environment *environment, const char *more)
{
    for (struct text rest = text_of(more ? more : ""); rest.size > 0;) {
        const char *folder = text_string(text_take_until(&rest, ':'));
        const char *path = environment_setting(environment, "PATH");
        if (folder[0] && !(path && strstr(format(":%s:", path), format(":%s:", folder))))
            environment_set(environment, "PATH", path ? format("%s:%s", path, folder) : folder);
    }
}

const char *environment_data_folder(const struct environment *environment, const char *name)
{
    return path_join(environment_folder(environment, "XDG_DATA_HOME", ".local/share"),
                     format("mcpconf/%s", name));
}
