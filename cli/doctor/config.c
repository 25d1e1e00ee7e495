#include "cli/doctor/config.h"

#include <sys/wait.h>
#include <unistd.h>

#include "cli/edit/secret_list.h"
#include "cli/logins.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/copies.h"
#include "core/resolve/server_login.h"
#include "core/secrets/login_index.h"
#include "core/secrets/declaration.h"
#include "core/system/child.h"

enum { GIT_SECONDS = 5 };

static const char *profile_of(const struct checkup *checkup)
{
    return checkup->result->inputs.profile.name;
}

/* Returns git's exit status, or -1 if it gave none. */
static int ask_git(const struct checkup *checkup, const char *folder, const char *const *argv)
{
    const struct child_plan plan = {string_list_of(argv),
                                    environment_entries(&checkup->invocation->process.environment),
                                    folder};
    struct child *git;
    if (child_start(&plan, &git) < 0)
        return -1;
    const double deadline = clock_seconds() + GIT_SECONDS;
    while (git->pid != 0 && clock_seconds() < deadline)
        children_wait(&git, 1, deadline - clock_seconds());
    return git->pid == 0 && WIFEXITED(git->status) ? WEXITSTATUS(git->status) : -1;
}

/* A dotfiles manager may have linked the file, so git is asked about its real place. */
static void examine_secret_file(struct checkup *checkup, const char *path)
{
    struct file file;
    if (files_read(checkup->result->files, path, &file) < 0 || text_trim(file.content).size == 0)
        return;
    const char *folder = path_parent(file.path);
    const char *name = text_string(path_basename(file.path));
    const bool is_tracked =
        ask_git(checkup, folder, NAMES("git", "ls-files", "--error-unmatch", "--", name)) == 0;
    const char *ignore = format("printf '\\n/%%s\\n' %s >> %s", path_quoted(name),
                                path_quoted(path_join(folder, ".gitignore")));
    if (is_tracked)
        checkup_problem(checkup, format("%s holds secrets, and git tracks it", file.path),
                        format("replace those secrets if it was ever pushed, and run: git -C %s rm "
                               "-q --cached -- %s; %s",
                               path_quoted(folder), path_quoted(name), ignore));
    else if (ask_git(checkup, folder, NAMES("git", "check-ignore", "-q", "--", name)) == 1)
        checkup_problem(checkup, format("%s holds secrets, and git would add it", file.path),
                        format("run: %s", ignore));
}

static void examine_secret_files(struct checkup *checkup)
{
    const char *home = checkup->result->inputs.profile.config_home;
    const string_list profiles = profile_names(home);
    examine_secret_file(checkup, path_join(home, ".env"));
    for (size_t i = 1; i < profiles.count; i++)
        examine_secret_file(checkup, format("%s/profiles/%s/.env", home, profiles.items[i]));
}

static void examine_missing_secrets(struct checkup *checkup)
{
    const char *name;
    json_t *servers, *missing = secrets_missing(checkup->result);
    json_object_foreach(missing, name, servers) {
        const string_list needers = json_strings(servers);
        const char *cause = format("%s is not set in the profile %s, but is needed by %s", name,
                                   profile_of(checkup), join(&needers, ", "));
        const char *cure = format("run: %s", secret_set_in_profile(name, profile_of(checkup)));
        /* Any other profile may get it from a client's environment. */
        if (checkup->result->inputs.is_isolated)
            checkup_problem(checkup, cause, cure);
        else
            checkup_warning(cause, cure);
    }
}

static bool lacks_value(const struct server *server, const char *field)
{
    FOR_EACH(use, &server->uses)
        if (strcmp(use->field, field) == 0 && (use->is_missing || use->origin == ORIGIN_UNFETCHED))
            return true;
    return false;
}

static bool can_start(const struct checkup *checkup, const struct server *server)
{
    const struct text own_path =
        value_text(value_get(server_value(server, ROLE_ENV), "PATH"), POLICY_REVEAL);
    const char *directory =
        path_from(checkup->result->inputs.workspace.path,
                  text_string(value_text(server_value(server, ROLE_CWD), POLICY_REVEAL)));
    const struct program_search search = {
        own_path.size > 0 ? text_string(own_path)
                          : environment_setting(&checkup->invocation->process.environment, "PATH"),
        directory};
    const char *program = program_search(
        text_string(value_text(server_value(server, ROLE_COMMAND), POLICY_REVEAL)), search);
    return program && access(path_from(directory, program), X_OK) == 0;
}

static void examine_command(const struct checkup *checkup, const struct server *server)
{
    const struct value *command = server_value(server, ROLE_COMMAND);
    if (server->transport != TRANSPORT_STDIO || !command || lacks_value(server, "command") ||
        lacks_value(server, "cwd") || lacks_value(server, "env.PATH") || can_start(checkup, server))
        return;
    const char *name = path_quoted(server->entry->label);
    const bool is_of_folder =
        server->entry->source->is_project || server->entry->source->is_of_rule;
    checkup_warning(format("the command of \"%s\" is not installed: %s", server->entry->label,
                           text_label(value_text(command, POLICY_MASK))),
                    format("install it, or correct it with `mcpconf edit %s`, or run: mcpconf "
                           "disable %s%s",
                           name, name, is_of_folder ? " --here" : ""));
}

static bool has_login_elsewhere(const struct checkup *checkup, const struct server *server)
{
    const login_list logins = logins_of_home(checkup->result);
    FOR_EACH(login, &logins)
        if (strcmp(login->server, server->entry->label) == 0)
            return true;
    return false;
}

/* Only the server could tell for sure, and `doctor` calls none. */
static void examine_login(struct checkup *checkup, const struct server *server)
{
    if (!server_seems_to_need_login(server))
        return;
    const char *cause =
        format("\"%s\" has no login in the profile %s", server->entry->label, profile_of(checkup));
    const char *command = login_command_line(server->entry->label, profile_of(checkup));
    if (value_get(server->fields, "oauth") || has_login_elsewhere(checkup, server))
        checkup_problem(checkup, cause, format("run: %s", command));
    else
        checkup_note("%s; if it needs one: %s", cause, command);
}

static bool is_about_missing_secret(const struct checkup *checkup, const struct finding *finding)
{
    FOR_EACH(server, &checkup->result->servers)
        if (finding->server && strcmp(finding->server, server->entry->label) == 0)
            FOR_EACH(use, &server->uses)
                if (use->is_missing && is_one_of(finding->code, NAMES("unset", "unset-secret")))
                    return true;
    return false;
}

static bool was_reported(const struct checkup *checkup, const struct finding *finding)
{
    return strcmp(finding->code, "copied-secret") == 0
               ? table_get(&checkup->to_import, text_of(finding->at.file)) != NULL
               : is_about_missing_secret(checkup, finding);
}

static bool breaks_something(const struct finding *finding)
{
    return finding->level == LEVEL_ERROR ||
           is_one_of(finding->code, NAMES("readable-secrets", "copied-secret", "no-source",
                                          "malformed-server", "missing-profile", "unset-secret"));
}

static void examine_findings(struct checkup *checkup)
{
    size_t others = 0;
    for (enum level level = LEVEL_ERROR; level <= LEVEL_WARNING; level++)
        FOR_EACH(finding, &checkup->result->findings.listed[level]) {
            const char *at = finding->at.file ? format("%s: ", position_label(finding->at)) : "";
            if (was_reported(checkup, finding))
                continue;
            if (breaks_something(finding))
                checkup_problem(checkup, format("%s%s", at, finding->message), finding->cure);
            else
                others++;
        }
    if (others > 0)
        checkup_note("`mcpconf explain` has %zu more to say about the config here", others);
}

void examine_config(struct checkup *checkup)
{
    copies_find(checkup->result);
    examine_secret_files(checkup);
    examine_missing_secrets(checkup);
    FOR_EACH(server, &checkup->result->servers)
        if (server->status == SERVER_SERVED) {
            examine_command(checkup, server);
            examine_login(checkup, server);
        }
    examine_findings(checkup);
}
