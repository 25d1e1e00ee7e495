#include "core/resolve/stored_secrets.h"

#include "core/base/path.h"
#include "core/config/secret_file.h"
#include "core/secrets/fetch.h"

/* A shorter value would turn up in unrelated files by chance. */
enum { SHORTEST_SEARCHED = 8 };

static const char *canonical(const struct scope *scope, const char *path)
{
    struct file file;
    return path && files_locate(scope->files, path, &file) == 0 ? file.path : NULL;
}

static void add_from_variables(stored_secret_list *stored, const struct scope *scope,
                               const struct table *bindings, const struct variables *variables)
{
    for (void *at = table_first(bindings); at; at = table_next(bindings, at)) {
        const struct variable *variable = table_get(&variables->by_name, table_key(at));
        if (variable)
            *VECTOR_ADD(stored) = (struct stored_secret){canonical(scope, variables->path),
                                                         variable->value, table_value(at)};
    }
}

static void add_from_addresses(stored_secret_list *stored, const struct scope *scope,
                               const struct declared_secrets *declared)
{
    const struct table *bindings = &declared->bindings;
    for (void *at = table_first(bindings); at; at = table_next(bindings, at)) {
        struct secret *secret = table_get(&declared->secrets, table_key(at));
        if (!secret || secret->manager != &file_manager)
            continue;
        secret_read_file(secret, scope->files);
        *VECTOR_ADD(stored) = (struct stored_secret){canonical(scope, secret_path(secret)),
                                                     secret->value, table_value(at)};
    }
}

static void add_own_profile(stored_secret_list *stored, const struct scope *scope)
{
    const struct inputs *inputs = scope->inputs;
    FOR_EACH(variables, &inputs->scope)
        add_from_variables(stored, scope, &inputs->bindings, variables);
    add_from_addresses(stored, scope,
                       &(struct declared_secrets){inputs->secrets, inputs->bindings});

    /* Each process shows its environment in /proc. */
    if (inputs->is_isolated)
        *VECTOR_ADD(stored) = (struct stored_secret){"/proc/", .label = "a file in /proc"};
    for (void *at = table_first(&inputs->bindings); at; at = table_next(&inputs->bindings, at))
        *VECTOR_ADD(stored) = (struct stored_secret){"/proc/", .binding = table_value(at)};
}

static bool is_in_own_scope(const struct scope *scope, const char *path)
{
    FOR_EACH(variables, &scope->inputs->scope) {
        const char *own = canonical(scope, variables->path);
        if (own && strcmp(own, path) == 0)
            return true;
    }
    return false;
}

/* Its own problems are reported where it is used. */
static void add_other_profile(stored_secret_list *stored, const struct scope *scope,
                              const char *name, const char *folder)
{
    struct findings ignored = {.unlisted = 0};
    const struct own_file own = own_file_load(folder, scope->files, &ignored);
    const struct declared_secrets declared =
        secrets_declared_in(&own, environment_home(&scope->request->process.environment), &ignored);
    const size_t first = stored->count;
    add_from_addresses(stored, scope, &declared);

    const char *path = canonical(scope, path_join(folder, ".env"));
    if (path && !is_in_own_scope(scope, path)) {
        struct variables variables = {0};
        secret_file_load(path, &(struct environment){0}, scope->files, &variables, &ignored,
                         &(struct fault){0});
        add_from_variables(stored, scope, &declared.bindings, &variables);
        if (scope->inputs->is_isolated)
            *VECTOR_ADD(stored) =
                (struct stored_secret){path, .label = format("the .env of the profile %s", name)};
    }
    /* Two profiles may hold one value under different rules, so here only the place counts. */
    for (size_t i = first; i < stored->count; i++)
        stored->items[i].value.size = 0;
}

stored_secret_list stored_secrets(const struct scope *scope)
{
    stored_secret_list stored = {0};
    add_own_profile(&stored, scope);
    const struct profile *own = &scope->inputs->profile;
    if (!own->name)
        return stored;
    /* This stamps that the folder is there, but not its list, so only a first profile is noticed.
     */
    canonical(scope, path_join(own->config_home, "profiles"));
    const string_list names = profile_names(own->config_home);
    FOR_EACH(name, &names) {
        const char *folder = profile_folder(own->config_home, *name, scope->files,
                                            &(struct findings){.unlisted = 0});
        if (folder && strcmp(*name, own->name) != 0)
            add_other_profile(&stored, scope, *name, folder);
    }
    return stored;
}

bool stored_secret_is_in(const struct stored_secret *stored, const struct file *file)
{
    if (stored->path && (text_ends_with(text_of(stored->path), "/")
                             ? text_starts_with(text_of(file->path), stored->path)
                             : strcmp(file->path, stored->path) == 0))
        return true;
    return stored->value.size >= SHORTEST_SEARCHED &&
           memmem(file->content.data, file->content.size, stored->value.data, stored->value.size);
}
