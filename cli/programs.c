#include "cli/programs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/output/start.h"
#include "core/system/io.h"

enum { LARGEST_HAND_MADE_SHIM = 4096 };

/* By the name too, since another installation's shim would lead back here. */
static bool is_shim(const char *path)
{
    struct stat own, status;
    const char *target = "";
    io_read_link(path, &target);
    return text_is(path_basename(target), "mcpconf") ||
           (stat("/proc/self/exe", &own) == 0 && stat(path, &status) == 0 &&
            own.st_dev == status.st_dev && own.st_ino == status.st_ino);
}

/* A short script that calls `mcpconf run`. */
static bool is_hand_made_shim(const char *path)
{
    struct stat status;
    struct text script;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_HAND_MADE_SHIM ||
        io_read_file(path, LARGEST_HAND_MADE_SHIM, &script) < 0)
        return false;
    for (const char *at = script.data; (at = strstr(at, "mcpconf")); at++) {
        struct text rest = text_of(at + strlen("mcpconf"));
        if (text_starts_with(text_after(rest, text_span(rest, "\"' \t")), "run "))
            return true;
    }
    return false;
}

static bool is_any_shim(const char *path)
{
    return is_shim(path) || is_hand_made_shim(path);
}

const char *find_real_client(const char *name)
{
    return program_search(name, (struct program_search){getenv("PATH"), .rejects = is_any_shim});
}

const char *find_other_than_shim(const char *name)
{
    return program_search(name, (struct program_search){getenv("PATH"), .rejects = is_shim});
}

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

enum exit_status become_server(const struct server_start *start)
{
    const struct child_plan plan = server_process(&start->local);
    if (plan.directory && chdir(plan.directory) < 0)
        return complain("server \"%s\": cannot enter its cwd: %s; make the folder, or correct the "
                        "path",
                        start->name, strerror(errno));
    /* The command is not named, since it may have come from a secret. */
    return cannot_run(format("the command of server \"%s\"", start->name), child_become(&plan));
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) < 0)
        arena_exhausted();
}
