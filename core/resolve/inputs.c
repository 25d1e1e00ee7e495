#include "core/resolve/inputs.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/config/secret_file.h"
#include "core/resolve/own_sources.h"
#include "core/resolve/project.h"
#include "core/config/secret_name.h"
#include "core/parse/document.h"
#include "core/secrets/declaration.h"

struct gathering {
    const struct request *request;
    struct files *files;
    struct findings *findings;
    struct inputs *inputs;
};

static void list_file(struct inputs *inputs, const char *role, const char *path,
                      const char *unused_because)
{
    *VECTOR_ADD(&inputs->files) = (struct file_use){role, path, unused_because};
}

static void refuse(const struct gathering *gathering, const char *role, const char *path, int error)
{
    const struct fault fault = file_fault(error);
    findings_error(gathering->findings, "unusable-file", (struct position){path},
                   format("cannot use this %s: %s", role, fault.cause), fault.cure);
    list_file(gathering->inputs, role, path, fault.cause);
}

static void report_syntax(struct findings *findings, const char *path, struct fault error)
{
    findings_error(findings, "syntax", (struct position){path, error.line, error.column},
                   error.cause, error.cure);
}

void inputs_add_source(struct inputs *inputs, struct source source, struct text content,
                       struct findings *findings)
{
    struct fault error;
    struct text plain = content;
    decode(content, &plain, &error);
    source.is_blank = text_trim(plain).size == 0;
    const bool is_parsed = document_parse(source.path, content, &source.root, &error) == 0;
    if (is_parsed)
        *VECTOR_ADD(&inputs->sources) = source;
    else
        report_syntax(findings, source.path, error);
    list_file(inputs, source.is_project ? "project" : "source", source.path,
              is_parsed ? NULL : "it cannot be parsed");
}

static void load_source(const struct gathering *gathering, const char *path)
{
    struct file file;
    const int error = files_read(gathering->files, path, &file);
    if (error < 0) {
        refuse(gathering, "source", path, error);
        return;
    }
    const struct source source = {path, file.path,
                                  .is_jailed = files_is_jailed(gathering->files, &file)};
    inputs_add_source(gathering->inputs, source, file.content, gathering->findings);
}

bool inputs_is_secret(const struct inputs *inputs, struct text name)
{
    return variable_is_secret(name) || table_get(&inputs->secrets, name) ||
           table_get(&inputs->bindings, name);
}

const struct environment *inputs_environment(const struct inputs *inputs,
                                             const struct request *request)
{
    return inputs->is_isolated ? &inputs->isolated_variables : &request->process.environment;
}

/* Only a clear "no" leaves a profile open, so that a slip cannot let the shell's tokens in. */
static bool says_isolated(const struct own_file *own, struct findings *findings)
{
    const struct node *value = node_get(own->root, "isolated");
    if (!value || switch_says_off("enabled", node_text(value)))
        return false;
    if (!switch_says_off("disabled", node_text(value)))
        own_file_warn(findings, "wrong-kind", (struct position){own->path, value->line},
                      "\"isolated\" is neither true nor false, and counts as true",
                      "write isolated: true, or isolated: false");
    return true;
}

static void isolate(struct inputs *inputs, const struct environment *environment)
{
    inputs->is_isolated = true;
    const struct table *all = &environment->values;
    for (void *at = table_first(all); at; at = table_next(all, at)) {
        const struct text name = table_key(at);
        const struct secret *secret = table_get(&inputs->secrets, name);
        if (!inputs_is_secret(inputs, name) ||
            (secret && secret->manager == &env_manager && text_is(name, secret->address)))
            table_put(&inputs->isolated_variables.values, name, table_value(at));
    }
}

static void load_declarations(const struct gathering *gathering, const struct own_file *own)
{
    const struct environment *environment = &gathering->request->process.environment;
    const struct declared_secrets declared =
        secrets_declared_in(own, environment_home(environment), gathering->findings);
    gathering->inputs->secrets = declared.secrets;
    gathering->inputs->bindings = declared.bindings;
    gathering->inputs->names_store = node_get(own->root, "store") ||
                                     node_get(gathering->inputs->profile.main_file.root, "store");
    if (says_isolated(own, gathering->findings))
        isolate(gathering->inputs, environment);
}

enum need { REQUIRED, OPTIONAL };

static struct variables load_secrets(const struct gathering *gathering, const char *path,
                                     enum need need)
{
    struct variables variables = {0};
    struct fault syntax = {0};
    const int error =
        secret_file_load(path, inputs_environment(gathering->inputs, gathering->request),
                         gathering->files, &variables, gathering->findings, &syntax);
    if (error == 0) {
        list_file(gathering->inputs, "env-file", path, NULL);
    } else if (need == OPTIONAL && file_is_absent(error)) {
        list_file(gathering->inputs, "env-file", path, "it is optional, and not there");
    } else if (need == OPTIONAL && error == -ENXIO) {
        /* A password manager may serve a .env as a pipe, where reading would block or prompt. */
        const struct fault fault = file_fault(error);
        findings_warn(gathering->findings, "unusable-env-file", (struct position){path},
                      format("this secret file is not read: %s", fault.cause), fault.cure);
        list_file(gathering->inputs, "env-file", path, fault.cause);
    } else if (syntax.cause) {
        report_syntax(gathering->findings, path, syntax);
        list_file(gathering->inputs, "env-file", path, "it cannot be parsed");
    } else {
        refuse(gathering, "env-file", path, error);
    }
    return variables;
}

static void add_to_scope(const struct gathering *gathering, const char *path, enum need need)
{
    const struct variables variables = load_secrets(gathering, path, need);
    *VECTOR_ADD(&gathering->inputs->scope) = variables;
    gathering->inputs->last_env_path = path;
}

static void load_project_secrets(const struct gathering *gathering, const struct project *project)
{
    const char *path = project->env_path;
    struct file file = {0};
    int error = files_locate(gathering->files, path, &file);
    if (file_is_absent(error)) {
        path = project->main_env_path;
        error = files_locate(gathering->files, path, &file);
    }
    /* Python users often keep a virtual environment in a folder named .env. */
    if (error == -EXDEV || S_ISDIR(file.mode)) {
        const struct fault fault = file_fault(error < 0 ? error : -EISDIR);
        list_file(gathering->inputs, "env-file", path, fault.cause);
        return;
    }
    gathering->inputs->project_scope = load_secrets(gathering, path, OPTIONAL);
}

static void leave_out_project(const struct gathering *gathering, const struct project *project,
                              enum project_trust trust)
{
    const char *reason =
        trust == PROJECT_CHANGED ? "it has changed since it was trusted" : "it is not trusted yet";
    findings_warn(gathering->findings, "untrusted-project", (struct position){project->file.path},
                  format("this project file is left out: %s", reason),
                  format("read it, then run: mcpconf trust %s", path_quoted(project->folder)));
    list_file(gathering->inputs, "project", project->file.path, reason);
}

/* In the home folder, a file such as .codex/config.toml only has a project file's name. */
static bool is_clients_user_file(const struct gathering *gathering, const struct project *project)
{
    const char *home = environment_home(&gathering->request->process.environment);
    return client_keeps_user_file(project->file.path, folder_canonical(home, gathering->files));
}

/* Returns whether there is a project file, trusted or not. */
static bool load_project(const struct gathering *gathering)
{
    const char *workspace = gathering->inputs->workspace.path;
    struct project project;
    const int error = project_find(workspace, gathering->files, &project);
    if (error < 0) {
        if (error != -ENOENT)
            refuse(gathering, "workspace", workspace, error);
        return false;
    }
    FOR_EACH(path, &project.passed_over)
        list_file(gathering->inputs, "project", *path, "it has no servers");
    if (!project.has_servers)
        return false;
    struct file file;
    const enum project_trust trust =
        project_check_trust(&project, gathering->request->state, gathering->files, &file);
    if (trust == PROJECT_TRUSTED || (gathering->request->previews_project &&
                                     files_read(gathering->files, project.file.path, &file) == 0)) {
        inputs_add_source(gathering->inputs, (struct source){project.file.path, .is_project = true},
                          file.content, gathering->findings);
        load_project_secrets(gathering, &project);
    } else if (trust == PROJECT_NEVER_TRUSTED && is_clients_user_file(gathering, &project)) {
        list_file(gathering->inputs, "project", project.file.path, "it is a client's own file");
        return false;
    } else {
        leave_out_project(gathering, &project, trust);
    }
    return true;
}

static void load_plain_source(const struct gathering *gathering, const char *folder)
{
    const char *path = profile_source_in(folder, gathering->files);
    if (!path)
        return;
    load_source(gathering, path);
    const char *json = path_join(folder, "mcp.json");
    if (strcmp(json, path) != 0 && files_locate(gathering->files, json, &(struct file){0}) == 0)
        list_file(gathering->inputs, "source", json, "config.yaml beside it comes first");
}

static void load_own_source(const struct gathering *gathering, const struct own_file *file)
{
    struct inputs *inputs = gathering->inputs;
    if (!file->root)
        return;
    own_sources_add_file(&inputs->sources, &inputs->profile, file, gathering->findings);
    if (file->root != inputs->profile.main_file.root && inputs->files.count == 0 &&
        !node_get(file->root, "mcp_servers"))
        findings_warn(gathering->findings, "no-servers", (struct position){file->path},
                      "this profile has no servers",
                      "to use the default profile's, add the line: extends: default");
    list_file(inputs, "source", file->path, NULL);
}

static void load_default_sources(const struct gathering *gathering, const struct own_file *own)
{
    struct inputs *inputs = gathering->inputs;
    const own_file_list chain =
        own_sources_chain(&inputs->profile, own, gathering->files, gathering->findings);
    for (size_t i = chain.count; i-- > 0;) {
        load_plain_source(gathering, path_parent(chain.items[i].path));
        load_own_source(gathering, &chain.items[i]);
    }
    own_sources_add_rules(&inputs->sources, &inputs->profile, gathering->findings);
    const bool has_source = inputs->files.count > 0;
    if (!load_project(gathering) && !has_source && !findings_have_error(gathering->findings))
        findings_warn(gathering->findings, "no-source", (struct position){0},
                      "there is no source config, so there are no servers",
                      profile_cure_for_no_source(&inputs->profile, gathering->files));
}

static void confine(struct files *files, const char *workspace)
{
    struct file folder;
    files->jail = files_locate(files, workspace, &folder) == 0 ? folder.path : workspace;
}

static void report_session(const struct request *request, struct findings *findings)
{
    if (request->uninspectable)
        findings_warn(findings, "stand-in", (struct position){0},
                      format("process %d cannot be inspected, so the directory and environment are "
                             "those of its nearest ancestor that can",
                             request->uninspectable),
                      "start it with `mcpconf run`, or give it a named session");
    if (request->missing_id)
        findings_error(findings, "missing-session", (struct position){0},
                       format("MCPCONF_SESSION names \"%s\", a session that is gone",
                              text_label(text_of(request->missing_id))),
                       "make that session again, or run: unset MCPCONF_SESSION");
    if (request->is_damaged)
        findings_error(findings, "damaged-session",
                       (struct position){session_record_path(request->state, request->session_id)},
                       "this session's record is damaged",
                       format("run `mcpconf session rm %s`, and make the session again",
                              path_quoted(request->session_id)));
}

struct inputs inputs_gather(const struct request *request, struct files *files,
                            struct findings *findings)
{
    struct inputs inputs = {.workspace = workspace_choose(request)};
    const struct gathering gathering = {request, files, findings, &inputs};
    report_session(request, findings);
    if (request->is_confined)
        confine(files, inputs.workspace.path);
    inputs.profile = profile_choose(request, inputs.workspace.path, files, findings);
    if (!inputs.profile.folder || request->is_damaged || request->missing_id)
        return inputs;

    const struct own_file own = inputs.profile.folder == inputs.profile.config_home
                                    ? inputs.profile.main_file
                                    : own_file_load(inputs.profile.folder, files, findings);
    load_declarations(&gathering, &own);
    const string_list sources = settings_paths(&request->settings, SETTING_SOURCES);
    FOR_EACH(path, &sources)
        load_source(&gathering, *path);
    if (sources.count == 0)
        load_default_sources(&gathering, &own);
    own_sources_add_switches(&inputs.sources, &inputs.profile);

    add_to_scope(&gathering, path_join(inputs.profile.folder, ".env"), OPTIONAL);
    const string_list env_files = settings_paths(&request->settings, SETTING_ENV_FILES);
    FOR_EACH(path, &env_files)
        add_to_scope(&gathering, *path, REQUIRED);
    return inputs;
}
