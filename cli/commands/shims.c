#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/programs.h"
#include "core/base/path.h"
#include "core/system/io.h"

static struct {
    bool remove;
} options;

/*
 * The line alone goes to stdout, for `eval "$(mcpconf shims)"` and `mcpconf shims >> ~/.bashrc`. A
 * start-up file may be shared between machines, so a ~ in the folder is left to the shell.
 */
static void print_path_line(const char *shell, const char *folder)
{
    const bool is_fish = shell && text_is(path_basename(shell), "fish");
    struct text path = text_of(folder);
    const bool is_in_home = text_skip(&path, "~/");
    const char *word = (is_fish ? path_quoted_for_fish : path_quoted)(path.data);
    printf(is_fish ? "fish_add_path --path --move %s%s\n" : "export PATH=%s%s:\"$PATH\"\n",
           is_in_home ? "\"$HOME\"/" : "", word);
}

static enum exit_status command_shims(const struct invocation *invocation)
{
    const char *folder = shims_folder(invocation);
    const char *label = path_with_tilde(folder, environment_home(&invocation->process.environment));
    const string_list names = shims_list(invocation);
    FOR_EACH(name, &names)
        if (options.remove || !find_real_client(*name))
            io_remove(path_join(folder, *name));
    rmdir(folder);
    if (options.remove) {
        say("The shims are removed. You may take %s out of your PATH.", label);
        return STATUS_OK;
    }
    if (strchr(folder, ':'))
        die("%s has a colon, so it cannot be on PATH; set XDG_DATA_HOME to another folder", folder);
    string_list made = {0};
    const int error = shims_make(invocation, folder, &made);
    if (error < 0)
        die("cannot make the shims in %s: %s", folder, strerror(-error));
    if (made.count == 0)
        tell("No known client is on your PATH. Run this again after you install one.");
    else
        tell("Shims for %s are in %s.", join(&made, ", "), label);
    tell("Put this line last in your shell's start-up file, and open a new terminal:");
    print_path_line(environment_setting(&invocation->process.environment, "SHELL"), label);
    return STATUS_OK;
}

static const struct flag flags[] = {{"remove", .on = &options.remove}, {0}};

const struct command shims_command = {
    .name = "shims",
    .run = command_shims,
    .flags = flags,
};
