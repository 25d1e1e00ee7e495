#include "core/resolve/lookup.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/secrets/fetch.h"

static struct text user_home(const struct scope *scope)
{
    return text_of(environment_home(&scope->request->process.environment));
}

static struct text workspace(const struct scope *scope)
{
    return text_of(scope->inputs->workspace.path);
}

static struct text workspace_basename(const struct scope *scope)
{
    return path_basename(scope->inputs->workspace.path);
}

static struct text separator(const struct scope *scope)
{
    (void)scope;
    return text_of("/");
}

static struct text session_id(const struct scope *scope)
{
    const char *id = scope->request->session_id;
    return id ? text_of(id) : (struct text){0};
}

enum rank { BEATS_VARIABLES, BELOW_SECRET_FILES };

static const struct built_in {
    const char *name;
    enum rank rank;
    enum origin origin;
    struct text (*value)(const struct scope *scope);
} built_ins[] = {
    {"workspaceFolder", BEATS_VARIABLES, ORIGIN_WORKSPACE, workspace},
    {"workspaceFolderBasename", BEATS_VARIABLES, ORIGIN_WORKSPACE, workspace_basename},
    {"userHome", BEATS_VARIABLES, ORIGIN_HOME, user_home},
    {"pathSeparator", BEATS_VARIABLES, ORIGIN_SEPARATOR, separator},
    {"/", BEATS_VARIABLES, ORIGIN_SEPARATOR, separator},
    {"PWD", BELOW_SECRET_FILES, ORIGIN_WORKSPACE, workspace},
    {"CLAUDE_PROJECT_DIR", BELOW_SECRET_FILES, ORIGIN_WORKSPACE, workspace},
    {"workspaceRoot", BELOW_SECRET_FILES, ORIGIN_WORKSPACE, workspace},
    {"localWorkspaceFolder", BELOW_SECRET_FILES, ORIGIN_WORKSPACE, workspace},
    {"workspacePath", BELOW_SECRET_FILES, ORIGIN_WORKSPACE, workspace},
    {"MCPCONF_SESSION", BELOW_SECRET_FILES, ORIGIN_SESSION, session_id},
};

static struct lookup from_built_ins(const struct scope *scope, struct text name, enum rank rank)
{
    for (const struct built_in *it = built_ins; it < built_ins + COUNT_OF(built_ins); it++)
        if (it->rank == rank && text_is(name, it->name)) {
            const struct text value = it->value(scope);
            return (struct lookup){value.data ? it->origin : ORIGIN_UNSET, name, value};
        }
    return (struct lookup){ORIGIN_UNSET, name};
}

/* `secrets:` has asked for the variable, so an isolated profile takes it too. */
static struct lookup from_declared_variable(const struct scope *scope, const struct secret *secret)
{
    const struct request *request = scope->request;
    const char *value = environment_setting(&request->process.environment, secret->address);
    if (value && !request->settings.no_env)
        return (struct lookup){ORIGIN_ENVIRONMENT, text_of(secret->name), text_of(value),
                               .secret = secret};
    const struct fault fault = {
        format("it is taken from the variable %s, which is not set", secret->address),
        value ? "drop --no-env" : format("export %s before you start the client", secret->address)};
    return (struct lookup){ORIGIN_UNSET, text_of(secret->name), .fault = fault, .secret = secret};
}

static struct lookup from_manager(const struct scope *scope, struct secret *secret)
{
    if (secret->manager == &env_manager)
        return from_declared_variable(scope, secret);
    secret_read_file(secret, scope->files);
    const struct text name = text_of(secret->name);
    if (secret->value.data)
        return (struct lookup){ORIGIN_MANAGER, name, secret->value, secret->at};
    return (struct lookup){ORIGIN_UNFETCHED,
                           name,
                           text_of(format("${%s}", secret->name)),
                           secret->at,
                           {secret->failure}};
}

/* The managers stand between the profile's .env, which is first in the scope, and the env-files. */
static struct lookup from_secrets(const struct scope *scope, struct text name)
{
    const struct inputs *inputs = scope->inputs;
    struct secret *secret = table_get(&inputs->secrets, name);
    const struct variable *variable = NULL;
    for (size_t i = inputs->scope.count; !variable && i-- > (secret ? 1 : 0);)
        variable = table_get(&inputs->scope.items[i].by_name, name);
    if (!variable && secret)
        return from_manager(scope, secret);
    if (!variable && scope->entry->source->is_project)
        variable = table_get(&inputs->project_scope.by_name, name);
    return variable ? (struct lookup){ORIGIN_FILE, name, variable->value, variable->at,
                                      .variable = variable}
                    : (struct lookup){ORIGIN_UNSET, name};
}

static struct lookup from_variables(const struct scope *scope, struct text name)
{
    const struct lookup secret = from_secrets(scope, name);
    if (secret.origin != ORIGIN_UNSET || secret.secret)
        return secret;
    const struct lookup alias = from_built_ins(scope, name, BELOW_SECRET_FILES);
    if (alias.origin != ORIGIN_UNSET || scope->request->settings.no_env)
        return alias;
    const char *inherited =
        environment_get(inputs_environment(scope->inputs, scope->request), name);
    return inherited ? (struct lookup){ORIGIN_ENVIRONMENT, name, text_of(inherited)} : alias;
}

bool scope_forbids_file(const struct scope *scope, const char *path)
{
    struct file file;
    return scope->entry->source->is_jailed && files_locate(scope->files, path, &file) == 0 &&
           !files_is_jailed(scope->files, &file);
}

/* A path may hold variables, as in {file:{env:HOME}/key}, but no further file. */
const char *scope_file_path(const struct scope *scope, struct text written)
{
    struct buffer path = {0};
    struct token token;
    while (written.size > 0 &&
           reference_scan(&written, scope->entry->dialect->syntax, &token) == 0) {
        const bool is_variable = token.kind == TOKEN_NAME || token.kind == TOKEN_VARIABLE;
        const struct lookup inner =
            is_variable ? lookup_reference(scope, &token) : (struct lookup){0};
        buffer_add(&path, origin_has_value(inner.origin) ? inner.value : token.written);
    }
    const char *expanded = path_expand_home(buffer_text(&path).data, user_home(scope).data);
    return path_is_absolute(expanded)
               ? expanded
               : path_join(path_parent(scope->entry->source->path), expanded);
}

static struct lookup from_file(const struct scope *scope, struct text name)
{
    const char *path = scope_file_path(scope, name);
    struct file file;
    struct fault fault = {0};
    struct text content;
    const int error =
        scope_forbids_file(scope, path) ? -EXDEV : files_read(scope->files, path, &file);
    if (error < 0 || decode(file.content, &content, &fault) < 0)
        return (struct lookup){ORIGIN_UNSET, name, .fault = error < 0 ? file_fault(error) : fault};
    /* The path as written, since a secret may be part of the real one. */
    return (struct lookup){ORIGIN_FILE,
                           name,
                           text_trim(content),
                           {text_label(name)},
                           .file = arena_copy(&file, sizeof file)};
}

static struct lookup from_source_folder(const struct scope *scope, const struct token *reference)
{
    const struct entry *entry = scope->entry;
    const char *folder = entry->dialect->folder_for
                             ? entry->dialect->folder_for(entry->source, scope->files, reference)
                             : NULL;
    return folder ? (struct lookup){ORIGIN_SOURCE, reference->name, text_of(folder)}
                  : (struct lookup){ORIGIN_UNSET, reference->name};
}

static struct lookup from_named_folder(const struct scope *scope, const struct token *reference)
{
    const struct lookup listed = from_source_folder(scope, reference);
    if (listed.origin != ORIGIN_UNSET)
        return listed;
    return text_equals(reference->name, workspace_basename(scope))
               ? (struct lookup){ORIGIN_WORKSPACE, reference->name, workspace(scope)}
               : (struct lookup){ORIGIN_EDITOR, reference->name};
}

static struct lookup from_name(const struct scope *scope, const struct token *reference)
{
    struct lookup lookup = {ORIGIN_UNSET};
    if (reference->kind == TOKEN_NAME)
        lookup = from_built_ins(scope, reference->name, BEATS_VARIABLES);
    if (lookup.origin == ORIGIN_UNSET && reference->kind == TOKEN_NAME)
        lookup = from_source_folder(scope, reference);
    if (lookup.origin == ORIGIN_UNSET)
        lookup = from_variables(scope, reference->name);
    if (lookup.origin == ORIGIN_UNSET && reference->kind == TOKEN_INPUT)
        lookup = from_variables(scope, reference_as_variable(reference->name));
    const struct variable *own = lookup.origin == ORIGIN_UNSET && scope->env_file && !lookup.secret
                                     ? table_get(&scope->env_file->by_name, lookup.name)
                                     : NULL;
    return own ? (struct lookup){ORIGIN_FILE, lookup.name, own->value, own->at, .variable = own}
               : lookup;
}

struct lookup lookup_reference(const struct scope *scope, const struct token *reference)
{
    if (reference->kind == TOKEN_EDITOR)
        return (struct lookup){ORIGIN_EDITOR, reference->name};
    struct lookup lookup = reference->kind == TOKEN_FILE     ? from_file(scope, reference->name)
                           : reference->kind == TOKEN_FOLDER ? from_named_folder(scope, reference)
                                                             : from_name(scope, reference);
    if (lookup.origin == ORIGIN_UNSET && scope->inputs->marks_unset && !reference->has_default) {
        const char *variable = lookup.secret ? lookup.secret->address : text_label(lookup.name);
        return (struct lookup){ORIGIN_ENVIRONMENT, lookup.name,
                               text_of(format("\x01%s\x01", variable))};
    }
    if (reference->has_default && lookup.value.size == 0)
        return (struct lookup){ORIGIN_DEFAULT, lookup.name};
    if (!text_is_utf8(lookup.value))
        lookup.origin = ORIGIN_NOT_UTF8;
    return lookup;
}

static bool find_in(const struct table *table, bool (*visit)(struct text name, void *context),
                    void *context)
{
    for (void *at = table_first(table); at; at = table_next(table, at))
        if (table_value(at) && visit(table_key(at), context))
            return true;
    return false;
}

bool scope_find_name(const struct scope *scope, bool (*visit)(struct text name, void *context),
                     void *context)
{
    for (const struct built_in *it = built_ins; it < built_ins + COUNT_OF(built_ins); it++)
        if (it->value(scope).data && visit(text_of(it->name), context))
            return true;
    FOR_EACH(variables, &scope->inputs->scope)
        if (find_in(&variables->by_name, visit, context))
            return true;
    if (find_in(&scope->inputs->secrets, visit, context))
        return true;
    if (scope->entry->source->is_project &&
        find_in(&scope->inputs->project_scope.by_name, visit, context))
        return true;
    return !scope->request->settings.no_env &&
           find_in(&inputs_environment(scope->inputs, scope->request)->values, visit, context);
}
