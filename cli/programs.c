#include "cli/programs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
#include "core/system/io.h"

static enum exit_status cannot_run(const char *label, int error)
{
    complain("cannot run %s: %s", label, error == -ENOENT ? "command not found" : strerror(-error));
    return error == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

enum exit_status become_program(const char *program, const string_list *argv, const char *label)
{
    const struct environment environment = environment_of_this_process();
    const struct child_plan plan = {*argv, environment_entries(&environment), .program = program};
    return cannot_run(label, program ? child_become(&plan) : -ENOENT);
}

bool enter_server_folder(const struct server_start *start)
{
    if (!start->local.cwd || chdir(start->local.cwd) == 0)
        return true;
    complain("server \"%s\": cannot enter its cwd: %s; make the folder, or correct the path",
             start->name, strerror(errno));
    return false;
}

/* The entry's own PATH is not shown, since a secret may be part of it. */
enum exit_status cannot_run_server(const struct server_start *start, int error)
{
    const struct local_server *server = &start->local;
    const char *label = format("%s, the command of server \"%s\"", server->label, start->name);
    if (error != -ENOENT || strchr(server->argv.items[0], '/'))
        return cannot_run(label, error);
    const string_list variables = server_process(server).environment;
    const char *path = "PATH=";
    FOR_EACH(variable, &variables)
        path = starts_with(*variable, "PATH=") ? *variable : path;
    complain("cannot run %s: command not found in %s; install it, or give its full path", label,
             environment_setting(&server->env, "PATH") ? "the PATH of its env" : path);
    return STATUS_NOT_FOUND;
}

enum exit_status become_server(const struct server_start *start)
{
    const struct child_plan plan = start_process(start);
    return enter_server_folder(start) ? cannot_run_server(start, child_become(&plan))
                                      : STATUS_FAILED;
}

enum { LARGEST_HAND_MADE_SHIM = 4096 };

/* A link to any program named mcpconf counts, since another installation's would lead back here. */
static bool is_shim(const char *path)
{
    struct stat own, status;
    const char *target = "";
    io_read_link(path, &target);
    return text_is(path_basename(target), "mcpconf") ||
           (stat("/proc/self/exe", &own) == 0 && stat(path, &status) == 0 &&
            own.st_dev == status.st_dev && own.st_ino == status.st_ino);
}

/* A hand-made shim counts too: a short script that calls `mcpconf run`. */
static bool is_any_shim(const char *path)
{
    struct stat status;
    if (is_shim(path))
        return true;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_HAND_MADE_SHIM)
        return false;
    const struct text script = io_content(path, LARGEST_HAND_MADE_SHIM);
    for (const char *at = script.data; (at = strstr(at, "mcpconf")); at++) {
        struct text rest = text_of(at + strlen("mcpconf"));
        if (text_starts_with(text_after(rest, text_span(rest, "\"' \t")), "run "))
            return true;
    }
    return false;
}

const char *find_real_client(const char *name)
{
    return program_search(name, (struct program_search){getenv("PATH"), .rejects = is_any_shim});
}

const char *find_other_than_shim(const char *name)
{
    return program_search(name, (struct program_search){getenv("PATH"), .rejects = is_shim});
}

const char *shims_folder(const struct invocation *invocation)
{
    const struct process_env *here = &invocation->process;
    return path_from(here->directory, environment_data_folder(&here->environment, "shims"));
}

bool is_our_shim(const struct invocation *invocation, const char *path)
{
    const char *target = "";
    io_read_link(path, &target);
    return strcmp(target, invocation->program) == 0 || text_is(path_basename(target), "mcpconf");
}

string_list shims_list(const struct invocation *invocation)
{
    string_list names = {0}, ours = {0};
    io_list_folder(shims_folder(invocation), &names);
    FOR_EACH(name, &names)
        if (is_our_shim(invocation, path_join(shims_folder(invocation), *name)))
            string_list_add(&ours, *name);
    return ours;
}

int shims_make(const struct invocation *invocation, const char *folder, string_list *made)
{
    for (const struct client *const *client = clients; *client; client++) {
        const char *name = (*client)->name;
        if (!(*client)->launcher.plan || !find_real_client(name))
            continue;
        const char *path = path_join(folder, name), *target = NULL;
        if (io_read_link(path, &target) != -ENOENT && !is_our_shim(invocation, path))
            continue;
        const int error = strings_equal(target, invocation->program)
                              ? 0
                              : io_replace_link(path, invocation->program);
        if (error < 0)
            return error;
        string_list_add(made, name);
    }
    return 0;
}
