#include "core/resolve/inputs.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/config/secret_guess.h"
#include "core/parse/document.h"
#include "core/resolve/project.h"
#include "core/secrets/fetch.h"

/* What every step of gathering reads from, and adds to. */
struct loader {
    const struct request *request;
    struct files *files;
    struct findings *findings;
    struct inputs *inputs;
    const char *user_home;
};

static void list_file(struct inputs *inputs, const char *role, const char *path,
                      const char *unused_because)
{
    *VECTOR_ADD(&inputs->files) = (struct file_use){role, path, unused_because};
}

static void refuse(const struct loader *loader, const char *role, const char *path, int error)
{
    const struct fault fault = file_fault(error);
    findings_report(loader->findings, FINDING_UNUSABLE_FILE, (struct position){path},
                    format("cannot use this %s: %s", role, fault.cause), fault.cure);
    list_file(loader->inputs, role, path, fault.cause);
}

/* Lists a file that has been parsed. The fault has no cause if that went well. */
static void list_parsed(struct inputs *inputs, const char *role, const char *path,
                        struct fault fault, struct findings *findings)
{
    if (fault.cause)
        findings_report(findings, FINDING_SYNTAX, (struct position){path, fault.line, fault.column},
                        fault.cause, fault.cure);
    list_file(inputs, role, path, fault.cause ? "it cannot be parsed" : NULL);
}

void inputs_add_source(struct inputs *inputs, struct source source, struct text content,
                       struct findings *findings)
{
    struct fault fault = {0};
    struct text plain = content;
    decode(content, &plain, &(struct fault){0});
    source.is_blank = text_trim(plain).size == 0;
    if (document_parse(source.path, content, &source.root, &fault) == 0)
        *VECTOR_ADD(&inputs->sources) = source;
    list_parsed(inputs, source.is_project ? "project" : "source", source.path, fault, findings);
}

static void load_source(const struct loader *loader, const char *path)
{
    struct file file = {0};
    const int error = files_read(loader->files, path, &file);
    struct source source = {path, file.path};
    source.is_jailed = error == 0 && files_is_jailed(loader->files, file.path);
    if (error < 0)
        refuse(loader, "source", path, error);
    else
        inputs_add_source(loader->inputs, source, file.content, loader->findings);
}

/* Secrets. */

bool inputs_is_secret(const struct inputs *inputs, struct text name)
{
    return variable_is_secret(name) || table_get(&inputs->secrets, name) ||
           table_get(&inputs->bindings, name);
}

/* Takes one step along profile://. That profile's own problems are reported where it is used. */
static void follow_to_profile(const struct loader *loader, struct secret *secret)
{
    struct inputs *inputs = loader->inputs;
    struct findings ignored = {0};
    const struct text name = text_of(secret->name);
    const char *profile = secret->address;
    const char *folder =
        profile_name_is_valid(text_of(profile))
            ? profile_folder(inputs->profile.config_home, profile, loader->files, &ignored)
            : NULL;
    struct declared_secrets declared = {0};
    struct variables variables = {0};
    if (folder) {
        const struct own_file own = own_file_load(folder, loader->files, &ignored);
        declared = secrets_declared_in(&own, loader->user_home, &ignored);
        secret_file_load(path_join(folder, ".env"), &(struct environment){0}, loader->files,
                         &variables, &ignored, &(struct fault){0});
    }
    if (!table_get(&inputs->bindings, name) && table_get(&declared.bindings, name))
        table_put(&inputs->bindings, name, table_get(&declared.bindings, name));
    const struct secret *theirs = table_get(&declared.secrets, name);
    const struct variable *line = table_get(&variables.by_name, name);
    if (findings_have_error(&ignored))
        secret->failure = format("the profile %s is not there, or cannot be read", profile);
    else if (theirs)
        *secret = *theirs;
    else if (!line || line->expansions.count > 0)
        secret->failure = format("the profile %s has no value of its own for it", profile);
    else
        secret->value = line->value;
}

/* A secret that needs no program gets its value here, so that no lookup changes the inputs. */
static void load_declarations(const struct loader *loader, const struct own_file *own)
{
    enum { MOST_STEPS = 8 };
    struct inputs *inputs = loader->inputs;
    const struct declared_secrets declared =
        secrets_declared_in(own, loader->user_home, loader->findings);
    inputs->secrets = declared.secrets;
    inputs->bindings = declared.bindings;
    for (void *at = table_first(&inputs->secrets); at; at = table_next(&inputs->secrets, at)) {
        struct secret *secret = table_value(at);
        const char *first = secret->address;
        for (int step = 0; secret->manager == &profile_manager && !secret_is_resolved(secret);
             step++) {
            if (step == MOST_STEPS)
                secret->failure = "profiles share it in a circle";
            else
                follow_to_profile(loader, secret);
            secret->shared_from = first;
        }
        secret_read_file(secret, loader->files);
    }
}

/* Keeps the machine's variables, and each that `secrets` asks for as NAME: env://NAME. */
static struct environment isolated_part_of(const struct table *all, const struct inputs *inputs)
{
    struct environment part = {0};
    for (void *at = table_first(all); at; at = table_next(all, at)) {
        const struct text name = table_key(at);
        const struct secret *secret = table_get(&inputs->secrets, name);
        if ((secret && secret->manager == &env_manager && text_is(name, secret->address)) ||
            (variable_describes_machine(name) && !inputs_is_secret(inputs, name)))
            table_put(&part.values, name, table_value(at));
    }
    return part;
}

enum need { REQUIRED, OPTIONAL };

static struct variables load_secrets(const struct loader *loader, const char *path, enum need need)
{
    struct variables variables = {0};
    struct fault syntax = {0};
    const int error = secret_file_load(path, &loader->inputs->environment, loader->files,
                                       &variables, loader->findings, &syntax);
    if (error == 0 || syntax.cause) {
        list_parsed(loader->inputs, "env-file", path, syntax, loader->findings);
    } else if (need == OPTIONAL && file_is_absent(error)) {
        list_file(loader->inputs, "env-file", path, "it is optional, and not there");
    } else if (need == OPTIONAL && error == -ENXIO) {
        /* A password manager may serve a .env as a pipe, where reading would block or prompt. */
        const struct fault fault = file_fault(error);
        findings_report(loader->findings, FINDING_UNUSABLE_ENV_FILE, (struct position){path},
                        format("this secret file is not read: %s", fault.cause), fault.cure);
        list_file(loader->inputs, "env-file", path, fault.cause);
    } else {
        refuse(loader, "env-file", path, error);
    }
    return variables;
}

/* The project. */

static void load_project_secrets(const struct loader *loader, const struct project *project)
{
    const char *path = path_join(project->folder, ".env");
    struct file file = {0};
    int error = files_locate(loader->files, path, &file);
    if (file_leads_nowhere(error)) {
        path = path_join(project->main_folder, ".env");
        error = files_locate(loader->files, path, &file);
    }
    /* Python users often keep a virtual environment in a folder named .env. */
    if (error == -EXDEV || error == -ENOLINK || S_ISDIR(file.mode))
        list_file(loader->inputs, "env-file", path, file_fault(error < 0 ? error : -EISDIR).cause);
    else
        loader->inputs->project_scope = load_secrets(loader, path, OPTIONAL);
}

/* Returns whether there is a project file, trusted or not. */
static bool load_project(const struct loader *loader)
{
    struct inputs *inputs = loader->inputs;
    struct files *files = loader->files;
    struct project project = {0};
    const int error = project_find(inputs->workspace.path, files, &project);
    if (error < 0 && error != -ENOENT)
        refuse(loader, "workspace", inputs->workspace.path, error);
    FOR_EACH(path, &project.passed_over)
        list_file(inputs, "project", *path, "it has no servers");
    if (!project.has_servers)
        return false;
    const char *path = project.file.path;
    struct file file;
    const enum project_trust trust =
        project_check_trust(&project, loader->request->state, files, &file);
    if (trust == PROJECT_TRUSTED ||
        (loader->request->previews_project && files_read(files, path, &file) == 0)) {
        struct source source = {path, .is_project = true};
        if (strcmp(folder_canonical(inputs->workspace.path, files), project.folder) != 0)
            source.folder = project.folder;
        inputs_add_source(inputs, source, file.content, loader->findings);
        load_project_secrets(loader, &project);
        return true;
    }
    /* In the home folder, a file such as .codex/config.toml only has a project file's name. */
    if (trust == PROJECT_NEVER_TRUSTED &&
        client_keeps_user_file(path, folder_canonical(loader->user_home, files))) {
        list_file(inputs, "project", path, "it is a client's own file");
        return false;
    }
    const char *reason =
        trust == PROJECT_CHANGED ? "it has changed since it was trusted" : "it is not trusted yet";
    findings_report(loader->findings, FINDING_UNTRUSTED_PROJECT, (struct position){path},
                    format("this project file is left out: %s", reason),
                    format("read it, then run: mcpconf trust %s", path_quoted(project.folder)));
    list_file(inputs, "project", path, reason);
    return true;
}

/* Profiles and folder rules. */

static struct own_file own_file_in(const struct loader *loader, const char *folder)
{
    const struct profile *profile = &loader->inputs->profile;
    return folder == profile->config_home ? profile->main_file
                                          : own_file_load(folder, loader->files, loader->findings);
}

static void add_own_servers(const struct loader *loader, struct source source,
                            const struct node *holder)
{
    source.root = own_file_member(source.path, holder, "mcp_servers", NODE_MAP, loader->findings);
    source.is_own = true;
    if (source.root)
        *VECTOR_ADD(&loader->inputs->sources) = source;
}

static void load_own_source(const struct loader *loader, const struct own_file *file)
{
    const struct own_file *main_file = &loader->inputs->profile.main_file;
    const bool is_main = file->root == main_file->root;
    for (const char *const *section = RULE_SECTIONS; *section && !is_main; section++)
        if (node_get(file->root, *section))
            findings_report(loader->findings, FINDING_UNKNOWN_KEY,
                            (struct position){file->path, node_get(file->root, *section)->line},
                            "folder rules count only in the home folder's file",
                            format("move them to %s", main_file->path));
    add_own_servers(loader, (struct source){file->path}, file->root);
    if (!is_main && loader->inputs->files.count == 0 && !node_get(file->root, "mcp_servers"))
        findings_report(loader->findings, FINDING_NO_SERVERS, (struct position){file->path},
                        "this profile has no servers",
                        "to use the default profile's, add the line: extends: default");
    list_file(loader->inputs, "source", file->path, NULL);
}

/*
 * Gives the folder of the profile that this one extends, or NULL. `chain` has the folders that led
 * here, and this profile's own.
 */
static const char *extended_folder(const struct loader *loader, const struct own_file *own,
                                   bool has_config, const string_list *chain)
{
    const char *home = loader->inputs->profile.config_home;
    const struct node *name =
        own_file_member(own->path, own->root, "extends", NODE_STRING, loader->findings);
    /* A profile with no config uses the default's. */
    if (!name)
        return has_config || string_list_has(chain, home) ? NULL : home;
    const bool is_valid = profile_name_is_valid(name->text);
    const char *folder =
        is_valid ? profile_folder(home, text_string(name->text), loader->files, loader->findings)
                 : NULL;
    if (is_valid && (!folder || !string_list_has(chain, folder)))
        return folder;
    findings_report(loader->findings, FINDING_BAD_PROFILE, (struct position){own->path, name->line},
                    is_valid ? "profiles extend each other in a circle"
                             : "this is not a profile's name",
                    "name another profile, or remove \"extends\"");
    return NULL;
}

/* Loads the sources in a profile's folder, after those of the profiles that it extends. */
static void load_profile(const struct loader *loader, const char *folder, struct own_file own,
                         string_list *chain)
{
    string_list_add(chain, folder);
    const char *plain = profile_source_in(folder, loader->files);
    const char *base = extended_folder(loader, &own, own.root || plain, chain);
    if (base)
        load_profile(loader, base, own_file_in(loader, base), chain);
    /* Whatever has been loaded so far was written for another profile. */
    FOR_EACH(source, &loader->inputs->sources)
        source->is_inherited = true;
    if (plain)
        load_source(loader, plain);
    const char *json = path_join(folder, "mcp.json");
    if (plain && strcmp(json, plain) != 0 &&
        files_locate(loader->files, json, &(struct file){0}) == 0)
        list_file(loader->inputs, "source", json, "config.yaml beside it comes first");
    if (own.root)
        load_own_source(loader, &own);
}

static void load_default_sources(const struct loader *loader, struct own_file own)
{
    const struct profile *profile = &loader->inputs->profile;
    load_profile(loader, profile->folder, own, &(string_list){0});
    FOR_EACH(rule, &profile->rules)
        add_own_servers(loader,
                        (struct source){profile->main_file.path, .is_of_rule = true,
                                        .is_inherited = rule->is_inherited},
                        rule->written->value);
    const bool has_source = loader->inputs->files.count > 0;
    if (!load_project(loader) && !has_source && !findings_have_error(loader->findings))
        findings_report(loader->findings, FINDING_NO_SOURCE, (struct position){0},
                        "there is no source config, so there are no servers",
                        profile_cure_for_no_source(profile, loader->files));
}

/* Makes an entry that only switches the server of that name. `names` is one name, or a list. */
static void add_switches(struct node *entries, const struct node *names, bool is_on)
{
    if (node_is(names, NODE_LIST))
        FOR_EACH(name, &names->members)
            add_switches(entries, name->value, is_on);
    if (!names || node_is_container(names) || names->kind == NODE_NULL)
        return;
    const struct node *flag =
        node_typed(json_boolean(is_on), names->line, text_of(is_on ? "true" : "false"));
    struct node *entry = node_new(NODE_MAP, names->line, text_of(""));
    map_put(entry, text_of("enabled"), flag);
    node_add(entries, (struct member){names->text, names->line, entry});
}

/* Adds what a rule enables and disables. Such sources go last, to cover a project's servers. */
static void load_switches(struct inputs *inputs, const struct folder_rule *rule)
{
    struct node *entries = node_new(NODE_MAP, 0, text_of(""));
    add_switches(entries, node_get(rule->written->value, "enable"), true);
    add_switches(entries, node_get(rule->written->value, "disable"), false);
    if (entries->members.count > 0)
        *VECTOR_ADD(&inputs->sources) =
            (struct source){inputs->profile.main_file.path, .root = entries, .is_own = true,
                            .is_switches = true, .is_inherited = rule->is_inherited};
}

/*
 * `secret set --here` keeps a repository's value under another name in the profile, and its rule
 * says which. So a profile that lacks that name has no value there, and never another account's.
 */
static void load_aliases(struct inputs *inputs, const struct folder_rule *rule,
                         struct findings *findings)
{
    const char *path = inputs->profile.main_file.path;
    const struct node *map =
        own_file_member(path, rule->written->value, "secrets", NODE_MAP, findings);
    FOR_EACH_MEMBER(member, map) {
        struct text alias = node_text(member->value);
        if (alias.size == 0 || text_span(alias, REFERENCE_NAME_CHARACTERS) < alias.size) {
            findings_report(findings, FINDING_WRONG_KIND, (struct position){path, member->line},
                            "a rule's `secrets` takes only the name of another secret",
                            "there, run: mcpconf secret set NAME --here");
            alias = text_of(format("%s.here", text_string(member->key)));
        }
        /* An alias that was made for another profile counts only if this one has a value for it. */
        if (rule->is_inherited && !table_get(&inputs->secrets, alias) &&
            !table_get(&inputs->scope.items[0].by_name, alias))
            continue;
        table_put(&inputs->aliases, member->key, text_string(alias));
        const struct binding *binding = table_get(&inputs->bindings, member->key);
        if (binding && !table_get(&inputs->bindings, alias))
            table_put(&inputs->bindings, alias, binding);
    }
}

/* Reads `isolated`, `store` and `lazy`. The last two fall back on the home folder's file. */
static void load_options(const struct loader *loader, const struct own_file *own)
{
    struct inputs *inputs = loader->inputs;
    const struct own_file *main_file = &inputs->profile.main_file;
    inputs->is_isolated =
        profile_is_isolated(main_file, own, inputs->profile.name, loader->findings);
    const struct environment *whole = &loader->request->process.environment;
    inputs->environment = inputs->is_isolated ? isolated_part_of(&whole->values, inputs) : *whole;
    inputs->names_store = node_get(own->root, "store") || node_get(main_file->root, "store");
    const struct own_file *file = node_get(own->root, "lazy") ? own : main_file;
    const struct node *lazy = node_get(file->root, "lazy");
    if (lazy && lazy->kind != NODE_BOOLEAN)
        findings_report(loader->findings, FINDING_WRONG_KIND,
                        (struct position){file->path, lazy->line}, "\"lazy\" is ignored",
                        "write lazy: true, or lazy: false");
    inputs->is_lazy = lazy && json_is_true(lazy->typed);
}

static void report_session(const struct request *request, struct findings *findings)
{
    if (request->uninspectable)
        findings_report(
            findings, FINDING_STAND_IN, (struct position){0},
            format("process %d cannot be inspected, so the directory and environment are "
                   "those of its nearest ancestor that can",
                   request->uninspectable),
            "start it with `mcpconf run`, or give it a named session");
    if (request->missing_id)
        findings_report(findings, FINDING_MISSING_SESSION, (struct position){0},
                        format("MCPCONF_SESSION names \"%s\", a session that is gone",
                               text_label(text_of(request->missing_id))),
                        "make that session again, or run: unset MCPCONF_SESSION");
    if (request->is_damaged)
        findings_report(findings, FINDING_DAMAGED_SESSION,
                        (struct position){session_record_path(request->state, request->session_id)},
                        "this session's record is damaged",
                        format("run `mcpconf session rm %s`, and make the session again",
                               path_quoted(request->session_id)));
}

struct inputs inputs_gather(const struct request *request, struct files *files,
                            struct findings *findings)
{
    struct inputs inputs = {.workspace = workspace_choose(request)};
    const struct loader loader = {request, files, findings, &inputs,
                                  environment_home(&request->process.environment)};
    report_session(request, findings);
    const char *workspace = inputs.workspace.path;
    struct file jail;
    if (request->is_confined)
        files->jail = files_locate(files, workspace, &jail) == 0 ? jail.path : workspace;
    inputs.profile = profile_choose(request, workspace, files, findings);
    if (!inputs.profile.folder || request->is_damaged || request->missing_id)
        return inputs;

    const struct own_file own = own_file_in(&loader, inputs.profile.folder);
    load_declarations(&loader, &own);
    load_options(&loader, &own);
    const string_list sources = settings_paths(&request->settings, SETTING_SOURCES);
    FOR_EACH(path, &sources)
        load_source(&loader, *path);
    if (sources.count == 0)
        load_default_sources(&loader, own);

    string_list env_files = string_list_of(NAMES(path_join(inputs.profile.folder, ".env")));
    string_list_add_all(&env_files, settings_paths(&request->settings, SETTING_ENV_FILES));
    FOR_EACH(path, &env_files) {
        const struct variables variables =
            load_secrets(&loader, *path, path == env_files.items ? OPTIONAL : REQUIRED);
        *VECTOR_ADD(&inputs.scope) = variables;
        inputs.last_env_path = *path;
    }
    FOR_EACH(rule, &inputs.profile.rules) {
        load_switches(&inputs, rule);
        load_aliases(&inputs, rule, findings);
    }
    return inputs;
}
