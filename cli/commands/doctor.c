/*
 * `doctor` looks at the machine, the ways to the clients, and the user's servers and secrets. A
 * cure that is a single command ends in "run: COMMAND".
 */
#include <errno.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/link/links.h"
#include "cli/link/project_link.h"
#include "cli/logins.h"
#include "cli/mounting.h"
#include "cli/programs.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/convert.h"
#include "core/link/import_plan.h"
#include "core/resolve/server_login.h"
#include "core/secrets/declaration.h"
#include "core/secrets/login_index.h"
#include "core/state/access_log.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/views/copies.h"

enum { GIT_SECONDS = 5 };

static struct {
    unsigned problems;
    struct table to_import; /* the paths of the files whose tokens an import would take out */
} checkup;

static void problem(const char *cause, const char *cure)
{
    checkup.problems++;
    say("problem  %s", cause);
    say("         fix: %s", cure);
}

/* A warning is for what depends on this shell's variables, where a client may have others. */
static void warning(const char *cause, const char *cure)
{
    fflush(stdout);
    tell("warning  %s", cause);
    tell("         fix: %s", cure);
}

/* A note is for what may well be meant. Like a warning, it does not make `doctor` fail. */
#define note(...) say("note     %s", format(__VA_ARGS__))

static void report(struct fault fault, const char *if_well)
{
    if (fault.cause)
        problem(fault.cause, fault.cure);
    else
        say("ok       %s", if_well);
}

/* The machine: FUSE, the mounts, the log and our folders' modes. */

/* Whoever can write to a folder can swap what is in it, unless its sticky bit is set. */
static struct fault check_others_cannot_write(const char *what, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) < 0)
        return (struct fault){0};
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return (struct fault){format("%s %s is unsafe: it belongs to another user", what, folder),
                              "use a folder of your own"};
    if (!(status.st_mode & S_IWOTH) || (status.st_mode & S_ISVTX))
        return (struct fault){0};
    return (struct fault){format("%s %s is unsafe: other users can write to it", what, folder),
                          format("run: chmod go-w %s", path_quoted(folder))};
}

static struct fault check_mount(const char *folder, const char *state_path,
                                const struct mount *mount)
{
    struct fault fault = mount ? check_mount_owner(mount) : check_mount_folder(folder);
    if (!fault.cause && mount && !mountpoint_answers(mount))
        fault = (struct fault){format("the mount on %s is dead: its daemon has gone", folder),
                               format("run: mcpconf mount %s", path_quoted(folder))};
    if (!fault.cause)
        fault = check_state_outside(folder, state_path);
    if (!fault.cause && !mount)
        fault = check_others_cannot_write("the mount's folder", folder);
    if (!fault.cause)
        fault = check_others_cannot_write("the mount's parent folder", path_parent(folder));
    return fault;
}

static void examine_mounts(const struct invocation *invocation, const char *state_path)
{
    const char *folder = mountpoint_canonical(default_mount_folder(invocation));
    mount_list mounts = {0};
    mounts_list(&mounts);
    const struct mount *mount = mounts_find(&mounts, folder);
    report(check_mount(folder, state_path, mount),
           format(mount ? "%s is mounted" : "%s is ready to be mounted", folder));

    FOR_EACH(other, &mounts)
        if (other->state_folder && strcmp(other->state_folder, state_path) == 0 &&
            strcmp(other->folder, folder) != 0)
            report(check_mount(other->folder, state_path, other),
                   format("%s is mounted too; set MCPCONF_MOUNT to make commands use it",
                          other->folder));
}

/* This checks the nearest folder that exists, since that is where a missing one would be made. */
static struct fault check_room(const char *folder)
{
    const char *nearest = folder;
    struct statvfs disk;
    while (statvfs(nearest, &disk) < 0 && strcmp(nearest, "/") != 0)
        nearest = path_parent(nearest);
    if (access(nearest, W_OK) < 0)
        return (struct fault){format("the state folder %s is read-only", folder),
                              "make it writable, or set XDG_STATE_HOME to another folder"};
    const bool is_full =
        (disk.f_blocks > 0 && (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0) ||
        (disk.f_files > 0 && disk.f_favail == 0);
    return is_full ? (struct fault){format("the disk of the state folder %s is full", folder),
                                    "free some space on it"}
                   : (struct fault){0};
}

static struct fault check_state(const char *folder, int open_error)
{
    struct stat status;
    const bool exists = stat(folder, &status) == 0;
    if (open_error < 0 || (exists && status.st_uid != geteuid()))
        return (struct fault){"the state folder cannot be used",
                              state_describe_error(folder, open_error < 0 ? open_error : -EPERM)};
    if (exists && (status.st_mode & (S_IRWXG | S_IRWXO)))
        return (struct fault){
            format("the state folder %s is unsafe: it is open to other users", folder),
            format("run: chmod 700 %s", path_quoted(folder))};
    return check_room(folder);
}

static struct fault check_log(const struct state *state)
{
    const char *folder = access_log_folder(state);
    const int error = access_log_check(state);
    if (error == 0)
        return (struct fault){0};
    return (struct fault){
        format("the log in %s cannot be written (%s), so nothing is recorded", folder,
               strerror(-error)),
        format("make it and its files writable, or to start a new log, run: mv %s %s.$$",
               path_quoted(folder), path_quoted(folder))};
}

/* Linked entries and `run` work without a mount. Any other session is there to be read in one. */
static bool needs_mount(const struct invocation *invocation, const struct state *state)
{
    string_list ids = {0};
    if (state)
        sessions_list(state, &ids);
    FOR_EACH(id, &ids)
        if (!starts_with(*id, "run-") && !starts_with(*id, "background-"))
            return true;
    return mountpoint_find(default_mount_folder(invocation)) != NULL;
}

static void report_fuse(bool is_needed, struct fault fault, const char *if_well)
{
    if (fault.cause && !is_needed)
        note("nothing can be mounted, since %s. Linked entries, run and exec need no mount; for "
             "one, %s",
             fault.cause, fault.cure);
    else
        report(fault, if_well);
}

/* Opens the state folder too, as far as that can be done. */
static void examine_machine(const struct invocation *invocation, struct state *state)
{
    const char *state_path = state->folder;
    const int state_error = state_open(state_path, state);
    const bool is_needed = needs_mount(invocation, state_error == 0 ? state : NULL);
    report_fuse(is_needed, check_fuse_device(), "/dev/fuse can be opened");
    report_fuse(is_needed, check_fusermount(), "fusermount3 is installed");
    examine_mounts(invocation, state_path);
    const struct fault of_state = check_state(state_path, state_error);
    report(of_state.cause ? of_state : check_log(state),
           format("sessions and the log are in %s", state_path));
}

/* The ways to the clients: their own files, shims and links. */

static const char import_cure[] = "run: mcpconf import --link";

/* Gives NULL if there is no such server, or no label. */
static const struct server *server_labelled(const struct result *result, const char *label)
{
    FOR_EACH(server, &result->servers)
        if (strings_equal(server->entry->label, label))
            return server;
    return NULL;
}

static const char *plain_token_in(const struct found_file *file, const char *servers)
{
    return format("%s has a token in plain text, for: %s", file->path, servers);
}

/* The arguments of a linked entry are ours, though a server's name there may look like a token. */
static bool holds_token(const struct result *result, const struct found_server *server)
{
    struct entry entry = *server->entry;
    if (server->is_ours) {
        struct node *keys = map_copy(entry.node);
        map_take(keys, "args");
        entry.node = keys;
    }
    return entry_has_literal_secret(result, &entry);
}

/* An import is recommended only for what it would change. Returns the count of new servers. */
static size_t examine_file(const struct result *result, const struct found_file *file)
{
    string_list plain = {0}, doubled = {0};
    size_t others = 0;
    FOR_EACH(server, &file->servers) {
        const char *label = server->entry->label;
        const bool has_token = !server->problem && holds_token(result, server);
        /* A user may renew a token in the client's file, as before linking. The profile's wins. */
        if (has_token && server->is_ours)
            problem(plain_token_in(file, label),
                    "that entry calls mcpconf, so give it the token with `mcpconf secret set` or "
                    "`mcpconf set`, and delete it from the file");
        /* The import would ask the managers, and may find the token stored after all. */
        else if (has_token && server->stays_because && server->own_name &&
                 table_first(&result->inputs.secrets))
            problem(
                plain_token_in(file, label),
                format("if its plan leaves that entry, remove it by hand; first %s", import_cure));
        else if (has_token && server->stays_because)
            note("%s. An import would leave it there: %s", plain_token_in(file, label),
                 server->stays_because);
        else if (!found_is_changed(server))
            continue;
        else if (has_token)
            string_list_add(&plain, label);
        else if (!server->folder && server_labelled(result, label))
            string_list_add(&doubled, label);
        else
            others++;
    }
    if (plain.count > 0) {
        table_put(&checkup.to_import, text_of(file->path), file->path);
        problem(plain_token_in(file, join(&plain, ", ")), import_cure);
    }
    if (doubled.count > 0)
        problem(format("%s has servers with the same names as mcpconf's: %s", file->path,
                       join(&doubled, ", ")),
                import_cure);
    return others;
}

static bool is_our_source(const struct result *result, const struct found_file *file)
{
    FOR_EACH(source, &result->inputs.sources)
        if (source->real_path && strings_equal(source->real_path, file->real_path))
            return true;
    return file->client && file->client->is_default_source;
}

static void examine_files(const struct result *here)
{
    /* An import is for the profile that holds outside any folder rule. */
    struct request request = *here->request;
    request.settings.value[SETTING_CWD] = "/dev/null";
    const struct result *result = resolve_request(&request, here->files);
    if (findings_have_error(&result->findings))
        return;
    const found_list all = found_in_home(&request.process, result->files);
    found_list found = {0};
    FOR_EACH(file, &all)
        if (!is_our_source(result, file))
            *VECTOR_ADD(&found) = *file;
    struct import_plan plan = {AIM_LINK};
    if (result->inputs.profile.main_file.root)
        plan.history = import_history_load(request.state, result->inputs.profile.folder);
    plan_make(&plan, result, &found);
    size_t others = 0;
    FOR_EACH(file, &found)
        others += examine_file(here, file);
    if (others > 0)
        note("`mcpconf import --link` would take in %zu more of your clients' servers", others);
}

static bool dangles(const char *link)
{
    return stat(link, &(struct stat){0}) < 0 && errno == ENOENT;
}

static void examine_shims(const struct invocation *invocation)
{
    const char *folder = shims_folder(invocation);
    const string_list names = shims_list(invocation);
    string_list dangling = {0}, passed_by = {0};
    FOR_EACH(name, &names)
        if (dangles(path_join(folder, *name)))
            string_list_add(&dangling, *name);
        else if (find_real_client(*name) &&
                 strings_equal(program_find(*name), find_real_client(*name)))
            string_list_add(&passed_by, *name);
    if (dangling.count > 0)
        problem(format("the shims of %s lead to a program that is gone", join(&dangling, ", ")),
                "run: mcpconf shims");
    if (passed_by.count > 0)
        problem(format("%s is not first on PATH, so these start without their shims: %s", folder,
                       join(&passed_by, ", ")),
                "if you do not want shims, use `mcpconf shims --remove`; else put this last "
                "in your shell's start-up file, and run: eval \"$(mcpconf shims)\"");
}

/* A link whose session is gone can be found only from inside its project. */
static void examine_editor_links(const struct state *state, const char *here)
{
    project_link_list links = project_links(state);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->linked_file)
            *VECTOR_ADD(&links) = project_link_in(state, *client, here);
    struct table seen = {0};
    FOR_EACH(link, &links) {
        if (!table_get(&seen, text_of(link->path)) && leads_to_a_session(link->path) &&
            dangles(link->path))
            problem(
                format("the link %s leads nowhere", link->path),
                format("run: mcpconf link %s %s", link->client->name, path_quoted(link->folder)));
        table_put(&seen, text_of(link->path), link);
    }
}

/* The user's servers and secrets. */

/* Returns git's exit status, or -1 if it gave none. */
static int ask_git(const struct result *result, const char *folder, const char *const *argv)
{
    const struct child_plan plan = {
        string_list_of(argv), environment_entries(&result->request->process.environment), folder};
    struct child *git;
    return child_run(&plan, GIT_SECONDS, &git) == 0 && WIFEXITED(git->status)
               ? WEXITSTATUS(git->status)
               : -1;
}

/* A dotfiles manager may have linked the file, so git is asked about its real place. */
static void examine_secret_file(const struct result *result, const char *path)
{
    struct file file;
    if (files_read(result->files, path, &file) < 0 || text_trim(file.content).size == 0)
        return;
    const char *folder = path_parent(file.path);
    const char *name = text_string(path_basename(file.path));
    const bool is_tracked =
        ask_git(result, folder, NAMES("git", "ls-files", "--error-unmatch", "--", name)) == 0;
    const char *ignore = format("printf '\\n/%%s\\n' %s >> %s", path_quoted(name),
                                path_quoted(path_join(folder, ".gitignore")));
    if (is_tracked)
        problem(format("%s holds secrets, and git tracks it", file.path),
                format("replace those secrets if it was ever pushed, and run: git -C %s rm "
                       "-q --cached -- %s; %s",
                       path_quoted(folder), path_quoted(name), ignore));
    else if (ask_git(result, folder, NAMES("git", "check-ignore", "-q", "--", name)) == 1)
        problem(format("%s holds secrets, and git would add it", file.path),
                format("run: %s", ignore));
}

/* After a folder has been renamed, its rule no longer holds, and the personal account is back. */
static void examine_folder_rules(const struct result *result)
{
    const char *home = environment_home(&result->request->process.environment);
    FOR_EACH_MEMBER(rule, node_get(result->inputs.profile.main_file.root, "folders")) {
        const char *folder = folder_rule_path(rule->key, home);
        const struct node *profile = node_get(rule->value, "profile");
        if (!path_is_absolute(folder) || files_is_folder(result->files, folder))
            continue;
        const char *cure = "correct or remove it with `mcpconf edit --profile default`";
        if (profile)
            cure = format("if it has moved, run `mcpconf use %s NEW_FOLDER`; then run: mcpconf use "
                          "--clear %s",
                          path_quoted(text_label(profile->text)), path_quoted(folder));
        warning(format("the rule for %s names a folder that is not there", folder), cure);
    }
}

static void examine_secrets(const struct result *result)
{
    const struct profile *profile = &result->inputs.profile;
    const string_list folders = profile_folders(profile->config_home);
    FOR_EACH(folder, &folders)
        examine_secret_file(result, path_join(*folder, ".env"));

    FOR_EACH_JSON(missing, secret_users(result, MISSING_NAMES)) {
        const string_list needers = json_strings(missing.value);
        /* A profile that is not isolated may get it from a client's environment. */
        (result->inputs.is_isolated ? problem : warning)(
            format("%s is not set in the profile %s, but is needed by %s", missing.key,
                   profile->name, join(&needers, ", ")),
            cure_by_setup(missing.key, profile->name));
    }

    /* Dotfiles bring the address of an item to a second machine, but not the item. */
    const struct caller caller = caller_of(result, false);
    FOR_EACH_JSON(used, secret_users(result, ALL_NAMES)) {
        const struct secret *item = table_get(&result->inputs.secrets, text_of(used.key));
        if (item && item->manager && item->manager->lacks && item->manager->lacks(&caller, item))
            problem(format("%s lacks %s of the profile %s", item->manager->name, used.key,
                           profile->name),
                    "run: mcpconf setup --all");
    }
}

static bool lacks_value_to_start(const struct server *server)
{
    FOR_EACH(use, &server->uses)
        if (is_one_of(use->field, NAMES("command", "cwd", "env.PATH")) &&
            (use->is_missing || use->origin == ORIGIN_UNFETCHED))
            return true;
    return false;
}

static bool can_start(const struct result *result, const struct server *server)
{
    const struct text own_path =
        value_text(value_get(server_value(server, ROLE_ENV), "PATH"), POLICY_REVEAL);
    const char *directory =
        path_from(workspace_for(server->entry->source, &result->inputs.workspace).path,
                  text_string(value_text(server_value(server, ROLE_CWD), POLICY_REVEAL)));
    const struct program_search search = {
        own_path.size > 0 ? text_string(own_path)
                          : environment_setting(&result->request->process.environment, "PATH"),
        directory};
    const char *program = program_search(
        text_string(value_text(server_value(server, ROLE_COMMAND), POLICY_REVEAL)), search);
    return program && access(path_from(directory, program), X_OK) == 0;
}

static void examine_command(const struct result *result, const struct server *server)
{
    const struct value *command = server_value(server, ROLE_COMMAND);
    if (server->transport != TRANSPORT_STDIO || !command || lacks_value_to_start(server) ||
        can_start(result, server))
        return;
    const char *name = path_quoted(server->entry->label);
    const bool is_of_folder =
        server->entry->source->is_project || server->entry->source->is_of_rule;
    warning(format("the command of \"%s\" is not installed: %s", server->entry->label,
                   text_label(value_text(command, POLICY_MASK))),
            format("install it, or correct it with `mcpconf edit %s`, or run: mcpconf "
                   "disable %s%s",
                   name, name, is_of_folder ? " --here" : ""));
}

/* Only the server could tell for sure, and `doctor` calls none. */
static void examine_login(const struct result *result, const struct server *server)
{
    if (!server_seems_to_need_login(server))
        return;
    const char *cause = format("\"%s\" has no login in the profile %s", server->entry->label,
                               result->inputs.profile.name);
    const char *command = login_command_line(server->entry->label, result->inputs.profile.name);
    bool surely_needs_one = value_get(server->fields, "oauth") != NULL;
    const login_list of_all_profiles = logins_of_home(result);
    FOR_EACH(login, &of_all_profiles)
        surely_needs_one |= strings_equal(login->server, server->entry->label);
    if (surely_needs_one)
        problem(cause, format("run: %s", command));
    else
        note("%s; if it needs one: %s", cause, command);
}

static bool was_reported(const struct result *result, const struct finding *finding)
{
    if (finding->kind == FINDING_COPIED_SECRET)
        return table_get(&checkup.to_import, text_of(finding->at.file)) != NULL;
    const struct server *server = server_labelled(result, finding->server);
    return server && server_missing_names(server).count > 0 &&
           finding_is_of(finding, FINDING_UNSET, FINDING_UNSET_OPTIONAL, FINDING_UNSET_SECRET);
}

static bool breaks_something(const struct finding *finding)
{
    return finding_level(finding->kind) == LEVEL_ERROR ||
           finding_is_of(finding, FINDING_READABLE_SECRETS, FINDING_COPIED_SECRET,
                         FINDING_NO_SOURCE, FINDING_MALFORMED_SERVER, FINDING_MISSING_PROFILE,
                         FINDING_MISSPELT_PROFILE, FINDING_UNSET_SECRET, FINDING_NEEDS_REVIEW);
}

static void examine_findings(const struct result *result)
{
    size_t others = 0;
    for (enum level level = LEVEL_ERROR; level <= LEVEL_WARNING; level++)
        FOR_EACH(finding, &result->findings.listed[level]) {
            if (was_reported(result, finding))
                continue;
            if (breaks_something(finding))
                problem(finding_placed_message(finding), finding->cure);
            else
                others++;
        }
    if (others > 0)
        note("`mcpconf explain` has %zu more to say about the config here", others);
}

static enum exit_status command_doctor(const struct invocation *invocation)
{
    struct state state = {state_folder(invocation)};
    examine_machine(invocation, &state);
    const struct request request = {.state = &state, .process = invocation->process};
    struct result *result = resolve_request(&request, &(struct files){0});
    const char *home = result->inputs.profile.config_home;
    report(check_others_cannot_write("the home folder", home),
           format("the home folder is %s", home));

    examine_files(result);
    const fault_list of_links = links_problems(invocation);
    FOR_EACH(fault, &of_links)
        problem(fault->cause, fault->cure);
    examine_shims(invocation);
    examine_editor_links(&state, invocation->process.directory);

    examine_secrets(result);
    examine_folder_rules(result);
    FOR_EACH(server, &result->servers)
        if (server->status == SERVER_SERVED) {
            examine_command(result, server);
            examine_login(result, server);
        }
    copies_find(result);
    examine_findings(result);
    return checkup.problems > 0 ? STATUS_FAILED : STATUS_OK;
}

const struct command doctor_command = {
    .name = "doctor",
    .run = command_doctor,
    .skips_revival = true,
};
