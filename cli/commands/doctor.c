#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/commands/table.h"
#include "cli/link/links.h"
#include "cli/mount_checks.h"
#include "core/base/path.h"
#include "core/import/convert.h"
#include "core/import/found.h"
#include "core/output/copies.h"
#include "core/state/access_log.h"

struct examination {
    const struct invocation *invocation;
    unsigned problems;
};

static void report(struct examination *examination, struct fault fault, const char *if_well)
{
    if (fault.cause) {
        examination->problems++;
        say("problem  %s", fault.cause);
        say("         fix: %s", fault.cure);
    } else if (if_well) {
        say("ok       %s", if_well);
    }
}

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

static void examine_mounts(struct examination *examination, const char *state_path)
{
    const char *folder = mountpoint_canonical(default_mount_folder(examination->invocation));
    const struct mount *mount = mountpoint_find(folder);
    report(examination, check_mount(folder, state_path, mount),
           format(mount ? "%s is mounted" : "%s is ready to be mounted", folder));

    mount_list mounts = {0};
    mounts_list(&mounts);
    FOR_EACH(other, &mounts)
        if (other->state_folder && strcmp(other->state_folder, state_path) == 0 &&
            strcmp(other->folder, folder) != 0)
            report(examination, check_mount(other->folder, state_path, other),
                   format("%s is mounted too; set MCPCONF_MOUNT to make commands use it",
                          other->folder));
}

/* Of the nearest folder that exists, since that is where a missing one would be made. */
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
    const int error = open_error < 0                         ? open_error
                      : exists && status.st_uid != geteuid() ? -EPERM
                                                             : 0;
    if (error < 0)
        return (struct fault){"the state folder cannot be used",
                              state_describe_error(folder, error)};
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
    return (struct fault){format("the log in %s cannot be written (%s), so nothing is recorded",
                                 folder, strerror(-error)),
                          "make it and its files writable, or remove it"};
}

static void examine_clients(struct examination *examination, const struct result *result)
{
    const found_list found = found_in_home(&examination->invocation->process, result->files);
    FOR_EACH(file, &found) {
        string_list plain = {0};
        string_list clashing = {0};
        FOR_EACH(server, &file->servers) {
            if (!server->problem && entry_has_literal_secret(result, server->entry))
                string_list_add(&plain, server->entry->label);
            FOR_EACH(ours, &result->servers)
                if (!server->folder && text_equals(ours->entry->name, server->entry->name) &&
                    !(ours->entry->source->real_path &&
                      strcmp(ours->entry->source->real_path, file->real_path) == 0))
                    string_list_add(&clashing, server->entry->label);
        }
        const bool is_served = client_is_served(file->client);
        if (plain.count > 0 && !file->is_backup &&
            !(file->client && file->client->is_default_source))
            report(examination,
                   (struct fault){format("%s has a token in plain text, for: %s", file->path,
                                         join(&plain, ", ")),
                                  is_served ? "run: mcpconf import --clean"
                                            : "run `mcpconf import`; this client cannot be served, "
                                              "so it keeps its copy"},
                   NULL);
        if (clashing.count > 0 && !file->is_backup && is_served)
            report(examination,
                   (struct fault){format("%s has servers with the same names as mcpconf's: %s",
                                         file->path, join(&clashing, ", ")),
                                  "run: mcpconf import --clean"},
                   NULL);
    }
}

static void examine_config(struct examination *examination, const struct state *state)
{
    const struct request request = {.state = state, .process = examination->invocation->process};
    struct result *result = resolve_request(&request, &(struct files){0});
    const char *home = result->inputs.profile.config_home;
    report(examination, check_others_cannot_write("the home folder", home),
           format("the home folder is %s", home));
    copies_find(result);
    examine_clients(examination, result);

    size_t others = 0;
    for (enum level level = LEVEL_ERROR; level <= LEVEL_WARNING; level++)
        FOR_EACH(finding, &result->findings.listed[level]) {
            static const char *const ours[] = {"readable-secrets", "copied-secret", "no-source",
                                               NULL};
            const char *at = finding->at.file ? format("%s: ", position_label(finding->at)) : "";
            if (level == LEVEL_ERROR || is_one_of(finding->code, ours))
                report(examination,
                       (struct fault){format("%s%s", at, finding->message), finding->cure}, NULL);
            else
                others++;
        }
    if (others > 0)
        say("note     `mcpconf explain` has %zu more to say about the config here", others);
}

static enum exit_status command_doctor(const struct invocation *invocation)
{
    struct examination examination = {invocation};
    report(&examination, check_fuse_device(), "/dev/fuse can be opened");
    report(&examination, check_fusermount(), "fusermount3 is installed");

    const char *state_path = state_folder(invocation);
    examine_mounts(&examination, state_path);
    struct state state = {state_path};
    const int error = state_open(state_path, &state);
    const struct fault of_state = check_state(state_path, error);
    report(&examination, of_state.cause ? of_state : check_log(&state),
           format("sessions and the log are in %s", state_path));
    examine_config(&examination, &state);
    const fault_list of_links = links_problems(invocation);
    FOR_EACH(problem, &of_links)
        report(&examination, *problem, NULL);
    return examination.problems > 0 ? STATUS_FAILED : STATUS_OK;
}

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "",
    .summary = "check this machine, and say how to mend it",
    .run = command_doctor,
    .skips_revival = true,
};
