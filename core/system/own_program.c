#include "core/system/own_program.h"

#include <sys/auxv.h>
#include <sys/stat.h>

#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/system/process.h"

enum { MOST_LINKS = 8 };

/* A shim has a client's name, so this follows it as far as the first path with ours. */
static const char *started_as(const char *directory)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
    const char *path = (const char *)getauxval(AT_EXECFN);
    path = path_from(directory, path ? path : "");
    const char *target;
    for (int links = 0; links < MOST_LINKS && !text_is(path_basename(path), "mcpconf") &&
                        io_read_link(path, &target) == 0;
         links++)
        path = path_from(path_parent(path), target);
    return path;
}

static bool is_other_way_to(const char *path, const char *file)
{
    struct stat one, other;
    return path_is_absolute(path) && text_is(path_basename(path), "mcpconf") &&
           strcmp(path, file) != 0 && stat(path, &one) == 0 && stat(file, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

const char *own_program_path(const char *directory)
{
    const char *file = process_own_program();
    const char *started = started_as(directory);
    if (!file || is_other_way_to(started, file))
        return file ? started : NULL;
    const char *found = program_find("mcpconf");
    return found && is_other_way_to(found, file) ? found : file;
}
