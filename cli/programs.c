#include "cli/programs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/system/io.h"

enum { LARGEST_HAND_MADE_SHIM = 4096 };

/* By the name too, since another installation's shim would lead back here. */
static bool is_shim(const char *path, const struct stat *status)
{
    struct stat own;
    const char *target = "";
    io_read_link(path, &target);
    return text_is(path_basename(target), "mcpconf") ||
           (stat("/proc/self/exe", &own) == 0 && own.st_dev == status->st_dev &&
            own.st_ino == status->st_ino);
}

static bool is_hand_made_shim(const char *path, const struct stat *status)
{
    struct text script;
    if (status->st_size > LARGEST_HAND_MADE_SHIM ||
        io_read_file(path, LARGEST_HAND_MADE_SHIM, &script) < 0)
        return false;
    for (const char *at = script.data; (at = strstr(at, "mcpconf")); at++) {
        struct text rest = text_of(at + strlen("mcpconf"));
        if (text_starts_with(text_after(rest, text_span(rest, "\"' \t")), "run "))
            return true;
    }
    return false;
}

static const char *find(const char *name, bool takes_hand_made)
{
    const char *search = getenv("PATH");
    for (struct text rest = text_of(search ? search : "/usr/bin:/bin"); rest.size > 0;) {
        const struct text folder = text_take_until(&rest, ':');
        const char *path = path_join(folder.size > 0 ? text_string(folder) : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 &&
            !is_shim(path, &status) && (takes_hand_made || !is_hand_made_shim(path, &status)))
            return path;
    }
    return NULL;
}

const char *find_real_client(const char *name)
{
    return find(name, false);
}

const char *find_other_than_shim(const char *name)
{
    return find(name, true);
}

enum exit_status become_program(const char *program, string_list *argv, const char *label)
{
    int error = ENOENT;
    if (program) {
        string_list_add(argv, NULL);
        execvp(program, (char *const *)argv->items);
        error = errno;
    }
    /* execvp() says that for a closed folder on the PATH too, where a shell would not. */
    if (error == EACCES && !strchr(program, '/') && !io_find_program(program))
        error = ENOENT;
    complain("cannot run %s: %s", label, error == ENOENT ? "command not found" : strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static bool holds_nul(json_t *values)
{
    bool found = strlen(json_text(values).data) < json_text(values).size;
    for (size_t i = 0; i < json_array_size(values); i++)
        found |= holds_nul(json_array_get(values, i));
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        found |= holds_nul(json_object_iter_value(at));
    return found;
}

struct fault enter_server_surroundings(json_t *start)
{
    if (holds_nul(start))
        return (struct fault){"a value holds a NUL, which no program can be given", "remove it"};
    const char *cwd = json_member_string(start, "cwd");
    if (cwd && chdir(cwd) < 0)
        return (struct fault){format("cannot enter its cwd: %s", strerror(errno)),
                              "make the folder, or correct the path"};
    if (cwd && getenv("PWD"))
        set_variable("PWD", cwd);
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(start, "defaults"), name, value)
        setenv(name, json_string_value(value), false);
    json_object_foreach(json_object_get(start, "env"), name, value)
        if (setenv(name, json_string_value(value), true) < 0)
            return (struct fault){"a name in its env is empty or holds =", "correct the name"};
    return (struct fault){0};
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) < 0)
        arena_exhausted();
}
