#include "cli/run/leftovers.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/system/io.h"

const char *run_folder(const struct state *state, const char *tag)
{
    return format("%s/runs/%s", state->folder, tag);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void leftovers_remove(const char *folder, const char *link)
{
    struct stat status;
    if (link && lstat(link, &status) == 0 && S_ISLNK(status.st_mode))
        unlink(link);
    if (folder)
        nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Of a name like mcpconf-PID-START. */
static bool names_ended_run(const char *name)
{
    struct text rest = text_of(name);
    if (!text_skip(&rest, "mcpconf-") || text_span(rest, ASCII_DIGITS) == 0)
        return false;
    char *end = NULL;
    const pid_t pid = (pid_t)strtol(rest.data, &end, 10);
    return *end == '-' &&
           !process_is_running((struct process_id){pid, strtoull(end + 1, NULL, 10)});
}

static string_list ended_in(const char *folder)
{
    string_list names = {0};
    string_list paths = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names)
        if (names_ended_run(*name))
            string_list_add(&paths, path_join(folder, *name));
    return paths;
}

void leftovers_sweep(const struct state *state, const struct launch *launch)
{
    const string_list folders = ended_in(path_join(state->folder, "runs"));
    FOR_EACH(folder, &folders)
        leftovers_remove(*folder, NULL);
    for (const struct client *const *client = clients; *client; client++) {
        const struct launcher *launcher = &(*client)->launcher;
        const string_list links =
            launcher->link_folder ? ended_in(launcher->link_folder(launch)) : (string_list){0};
        FOR_EACH(link, &links)
            leftovers_remove(NULL, *link);
    }
}
