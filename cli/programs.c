#include "cli/programs.h"

#include <errno.h>
#include <unistd.h>

#include "core/start/start.h"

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

static const char *path_in(const struct child_plan *plan)
{
    FOR_EACH(variable, &plan->environment)
        if (text_starts_with(text_of(*variable), "PATH="))
            return *variable + strlen("PATH=");
    return "";
}

/* The entry's own PATH is not shown, since a secret may be part of it. */
enum exit_status cannot_run_server(const struct server_start *start, int error)
{
    const struct local_server *server = &start->local;
    const char *label = format("%s, the command of server \"%s\"", server->label, start->name);
    if (error != -ENOENT || strchr(server->argv.items[0], '/'))
        return cannot_run(label, error);
    const struct child_plan plan = server_process(server);
    complain("cannot run %s: command not found in %s; install it, or give its full path", label,
             environment_setting(&server->env, "PATH") ? "the PATH of its env"
                                                       : format("PATH=%s", path_in(&plan)));
    return STATUS_NOT_FOUND;
}

enum exit_status become_server(const struct server_start *start)
{
    const struct child_plan plan = server_process(&start->local);
    return enter_server_folder(start) ? cannot_run_server(start, child_become(&plan))
                                      : STATUS_FAILED;
}
