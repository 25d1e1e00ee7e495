#include "core/resolve/lookup.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/base/spelling.h"

const char *scope_user_home(const struct scope *scope)
{
    return environment_home(&scope->request->process.environment);
}

static const char *workspace(const struct scope *scope)
{
    return workspace_for(scope->entry->source, &scope->inputs->workspace).path;
}

/* A name of the second rank gives way to a secret, but still beats the shell's variable. */
enum rank { BEATS_VARIABLES, BELOW_SECRET_FILES };

static const struct built_in {
    const char *name;
    enum rank rank;
    enum origin origin;
    bool is_basename;
} built_ins[] = {
    {"workspaceFolder", BEATS_VARIABLES, ORIGIN_WORKSPACE},
    {"workspaceFolderBasename", BEATS_VARIABLES, ORIGIN_WORKSPACE, .is_basename = true},
    {"userHome", BEATS_VARIABLES, ORIGIN_HOME},
    {"pathSeparator", BEATS_VARIABLES, ORIGIN_SEPARATOR},
    {"/", BEATS_VARIABLES, ORIGIN_SEPARATOR},
    {"PWD", BELOW_SECRET_FILES, ORIGIN_WORKSPACE},
    {"CLAUDE_PROJECT_DIR", BELOW_SECRET_FILES, ORIGIN_WORKSPACE},
    {"workspaceRoot", BELOW_SECRET_FILES, ORIGIN_WORKSPACE},
    {"localWorkspaceFolder", BELOW_SECRET_FILES, ORIGIN_WORKSPACE},
    {"workspacePath", BELOW_SECRET_FILES, ORIGIN_WORKSPACE},
    {"MCPCONF_SESSION", BELOW_SECRET_FILES, ORIGIN_SESSION},
};

/* This gives NULL for the session's id where there is no session. */
static const char *built_in_value(const struct scope *scope, const struct built_in *it)
{
    if (it->origin == ORIGIN_WORKSPACE)
        return it->is_basename ? text_string(path_basename(workspace(scope))) : workspace(scope);
    if (it->origin == ORIGIN_HOME)
        return scope_user_home(scope);
    return it->origin == ORIGIN_SESSION ? scope->request->session_id : "/";
}

static struct lookup from_built_ins(const struct scope *scope, struct text name, enum rank rank)
{
    for (const struct built_in *it = built_ins; it < built_ins + COUNT_OF(built_ins); it++) {
        const char *value =
            it->rank == rank && text_is(name, it->name) ? built_in_value(scope, it) : NULL;
        if (value)
            return (struct lookup){it->origin, name, text_of(value)};
    }
    return (struct lookup){ORIGIN_UNSET, name};
}

/* With no line, the name is unset. */
static struct lookup from_line(struct text name, const struct variable *line)
{
    return line ? (struct lookup){ORIGIN_FILE, name, line->value, line->at, .variable = line}
                : (struct lookup){ORIGIN_UNSET, name};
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

static struct lookup from_manager(const struct scope *scope, const struct secret *secret)
{
    if (secret->manager == &env_manager)
        return from_declared_variable(scope, secret);
    const struct text name = text_of(secret->name);
    if (secret->value.data)
        return (struct lookup){ORIGIN_MANAGER, name, secret->value, secret->at};
    const struct text stand_in = text_of(format("${%s}", secret->name));
    return (struct lookup){ORIGIN_UNFETCHED, name, stand_in, secret->at, {secret->failure}};
}

/* The managers stand between the profile's .env, which is first in the scope, and the env-files. */
static struct lookup from_secrets(const struct scope *scope, struct text name)
{
    const struct inputs *inputs = scope->inputs;
    const struct secret *secret = table_get(&inputs->secrets, name);
    const struct variable *variable = NULL;
    for (size_t i = inputs->scope.count; !variable && i-- > (secret ? 1 : 0);)
        variable = table_get(&inputs->scope.items[i].by_name, name);
    if (!variable && secret)
        return from_manager(scope, secret);
    if (!variable && scope->entry->source->is_project)
        variable = table_get(&inputs->project_scope.by_name, name);
    return from_line(name, variable);
}

static struct lookup from_variables(const struct scope *scope, struct text name)
{
    const char *alias = table_get(&scope->inputs->aliases, name);
    if (alias)
        return from_secrets(scope, text_of(alias));
    const struct lookup secret = from_secrets(scope, name);
    if (secret.origin != ORIGIN_UNSET || secret.secret)
        return secret;
    const struct lookup known = from_built_ins(scope, name, BELOW_SECRET_FILES);
    if (known.origin != ORIGIN_UNSET || scope->request->settings.no_env)
        return known;
    const char *inherited = environment_get(&scope->inputs->environment, name);
    return inherited ? (struct lookup){ORIGIN_ENVIRONMENT, name, text_of(inherited)} : known;
}

bool scope_forbids_file(const struct scope *scope, const char *path)
{
    struct file file;
    return scope->entry->source->is_jailed && files_locate(scope->files, path, &file) == 0 &&
           !files_is_jailed(scope->files, file.path);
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
    const char *expanded = path_expand_home(buffer_text(&path).data, scope_user_home(scope));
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
    const struct position at = {text_label(name)};
    return (struct lookup){ORIGIN_FILE, name, text_trim(content), at,
                           .file = arena_copy(&file, sizeof file)};
}

static struct lookup from_name(const struct scope *scope, const struct token *reference)
{
    const struct entry *entry = scope->entry;
    const struct text name = reference->name;
    struct lookup lookup = {ORIGIN_UNSET};
    if (reference->kind == TOKEN_NAME)
        lookup = from_built_ins(scope, name, BEATS_VARIABLES);
    if (lookup.origin != ORIGIN_UNSET)
        return lookup;
    if (entry->dialect->folder_for &&
        (reference->kind == TOKEN_NAME || reference->kind == TOKEN_FOLDER)) {
        const char *folder = entry->dialect->folder_for(entry->source, scope->files, reference);
        if (folder)
            return (struct lookup){ORIGIN_SOURCE, name, text_of(folder)};
    }
    if (reference->kind == TOKEN_FOLDER)
        return text_equals(name, path_basename(workspace(scope)))
                   ? (struct lookup){ORIGIN_WORKSPACE, name, text_of(workspace(scope))}
                   : (struct lookup){ORIGIN_EDITOR, name};
    lookup = from_variables(scope, name);
    if (lookup.origin == ORIGIN_UNSET && reference->kind == TOKEN_INPUT)
        lookup = from_variables(scope, reference_as_variable(name));
    if (lookup.origin == ORIGIN_UNSET && scope->env_file && !lookup.secret)
        lookup = from_line(lookup.name, table_get(&scope->env_file->by_name, lookup.name));
    return lookup;
}

struct lookup lookup_reference(const struct scope *scope, const struct token *reference)
{
    if (reference->kind == TOKEN_EDITOR)
        return (struct lookup){ORIGIN_EDITOR, reference->name};
    struct lookup lookup = reference->kind == TOKEN_FILE ? from_file(scope, reference->name)
                                                         : from_name(scope, reference);
    if (lookup.origin == ORIGIN_UNSET && scope->inputs->marks_unset &&
        reference->default_text.size == 0) {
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

struct text scope_name_near(const struct scope *scope, struct text typed, size_t *compared)
{
    enum { MOST_COMPARED = 2000000 };
    for (const struct built_in *it = built_ins; it < built_ins + COUNT_OF(built_ins); it++)
        if (is_one_typo_away(typed, text_of(it->name)) && built_in_value(scope, it))
            return text_of(it->name);
    const struct inputs *inputs = scope->inputs;
    VECTOR(struct table) tables = {0};
    FOR_EACH(variables, &inputs->scope)
        *VECTOR_ADD(&tables) = variables->by_name;
    *VECTOR_ADD(&tables) = inputs->secrets;
    if (scope->entry->source->is_project)
        *VECTOR_ADD(&tables) = inputs->project_scope.by_name;
    if (!scope->request->settings.no_env)
        *VECTOR_ADD(&tables) = inputs->environment.values;
    FOR_EACH(names, &tables)
        for (void *at = table_first(names); at && ++*compared < MOST_COMPARED;
             at = table_next(names, at))
            if (table_value(at) && is_one_typo_away(typed, table_key(at)))
                return table_key(at);
    return (struct text){0};
}
