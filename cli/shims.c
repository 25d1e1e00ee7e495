#include "cli/shims.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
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

const char *shims_folder(const struct invocation *invocation)
{
    const struct process_env *here = &invocation->process;
    const char *data = environment_folder(&here->environment, "XDG_DATA_HOME", ".local/share");
    return path_join(path_from(here->directory, data), "mcpconf/shims");
}

bool is_our_shim(const struct invocation *invocation, const char *path)
{
    const char *target = "";
    io_read_link(path, &target);
    return strcmp(target, invocation->program) == 0 || text_is(path_basename(target), "mcpconf");
}

static int make_shim(const struct invocation *invocation, const char *path)
{
    const char *target = "";
    const int error = io_read_link(path, &target);
    if (strcmp(target, invocation->program) == 0)
        return 0;
    return error == -ENOENT || is_our_shim(invocation, path)
               ? io_replace_link(path, invocation->program)
               : -EEXIST;
}

int shims_make(const struct invocation *invocation, const char *folder, string_list *made)
{
    for (const struct client *const *client = clients; *client; client++) {
        const char *name = (*client)->launcher.program;
        if (!(*client)->launcher.plan || !find_real_client(name))
            continue;
        const int error = make_shim(invocation, path_join(folder, name));
        if (error == 0)
            string_list_add(made, name);
        else if (error != -EEXIST)
            return error;
    }
    return 0;
}
