#include <signal.h>
#include <sys/wait.h>

#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/io.h"

static struct position place_to_edit(const struct invocation *invocation,
                                     const struct result *result)
{
    const struct profile *profile = &result->inputs.profile;
    /* A YAML or JSON file with an error comes first, since nothing works until that is mended. */
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        if (error->at.line > 0 && !text_ends_with(text_of(error->at.file), ".env"))
            return error->at;
    if (!profile->folder && invocation->settings.value[SETTING_PROFILE])
        die_unless(report_problems(&result->findings, NULL));
    if (invocation->arguments.count > 0 && !findings_have_error(&result->findings))
        return server_named(result, invocation->arguments.items[0])->entry->at;
    return (struct position){
        path_join(profile->folder ? profile->folder : profile->config_home, OWN_FILE_NAME)};
}

/* The text of a file that has to be made first; else NULL. */
static const char *starter_for(const struct result *result, const char *path)
{
    const char *folder = path_parent(path);
    if (lstat(path, &(struct stat){0}) == 0)
        return NULL;
    /* A profile with no config uses the default's, and must go on doing so. */
    const bool inherits = strcmp(folder, result->inputs.profile.config_home) != 0 &&
                          !profile_has_config(folder, result->files);
    return inherits ? "extends: default\nmcp_servers:\n" : "mcp_servers:\n";
}

static const char *editor_of(const struct environment *environment)
{
    const char *editor = environment_setting(environment, "VISUAL");
    editor = editor ? editor : environment_setting(environment, "EDITOR");
    return editor ? editor : program_find("editor") ? "editor" : "vi";
}

/* Returns the wait status. As in git, $EDITOR is a line for the shell, so it may have flags. */
static int run_editor(const struct environment *environment, const char *editor, struct position at)
{
    const bool takes_line =
        at.line > 0 && is_one_of(text_string(path_basename(editor)),
                                 NAMES("vi", "vim", "nvim", "nano", "emacs", "micro", "kak"));
    const char *line =
        format("%s %s %s", editor, takes_line ? format("+%u", at.line) : "", path_quoted(at.file));
    const struct child_plan plan = {string_list_of(NAMES("/bin/sh", "-c", line)),
                                    environment_entries(environment),
                                    .input = STREAM_OURS,
                                    .output = STREAM_OURS,
                                    .errors = STREAM_OURS,
                                    .shares_group = true};
    struct child *child;
    fflush(stdout);
    /* Ctrl-C is for the editor alone. */
    const sighandler_t usual = signal(SIGINT, SIG_IGN);
    const int error = child_run(&plan, WAIT_FOR_EVER, &child);
    signal(SIGINT, usual);
    return error < 0 ? error : child->status;
}

static void edit_file(const struct environment *environment, struct position at,
                      const char *starter)
{
    int error = starter ? io_make_folders(path_parent(at.file)) : 0;
    if (starter && error == 0)
        error = saved_create(at.file, starter);
    if (error < 0)
        die("cannot make %s: %s", at.file, strerror(-error));
    const char *editor = editor_of(environment);
    const int status = run_editor(environment, editor, at);
    if (starter && text_is(saved_open(at.file).bytes, starter))
        io_remove(at.file);
    if (status != 0)
        die(WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_FOUND
                ? "there is no editor \"%s\"; set EDITOR to yours"
                : "the editor \"%s\" failed",
            editor);
}

static enum exit_status command_edit(const struct invocation *invocation)
{
    for (const struct result *result = query_resolve(invocation);;) {
        const struct position at = place_to_edit(invocation, result);
        edit_file(&invocation->process.environment, at, starter_for(result, at.file));
        result = query_resolve(invocation);
        if (report_problems(&result->findings, NULL))
            break;
        die_unless(can_ask() && ask_yes("No client can read the config like this. Edit it again?"));
    }
    links_refresh(invocation, &config_open(invocation, CONFIG_TO_EDIT)->state);
    return STATUS_OK;
}

static const struct flag flags[] = {PROFILE_FLAG, {0}};

const struct command edit_command = {
    .name = "edit",
    .run = command_edit,
    .flags = flags,
    .most_arguments = 1,
    .complete = complete_servers,
    .shielding = SHIELD_UNTIL_EXEC,
};
