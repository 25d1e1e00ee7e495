#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

/* The first YAML or JSON file with an error, since nothing else works until that is mended. */
static struct position broken_file(const struct result *result)
{
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        if (error->at.line > 0 && !text_ends_with(text_of(error->at.file), ".env"))
            return error->at;
    return (struct position){0};
}

/* It has no file after a message. */
static struct position place_to_edit(const struct invocation *invocation,
                                     const struct result *result)
{
    const struct profile *profile = &result->inputs.profile;
    if (broken_file(result).file)
        return broken_file(result);
    if (!profile->folder && invocation->settings.value[SETTING_PROFILE]) {
        report_problems(query_problems(&(struct query){.result = result}), NULL);
        return (struct position){0};
    }
    if (invocation->arguments.count > 0 && !findings_have_error(&result->findings)) {
        const struct server *server = server_named(result, invocation->arguments.items[0]);
        return server ? server->entry->at : (struct position){0};
    }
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

/* As in git, $EDITOR is a line for the shell, so that it may have flags. */
static enum exit_status run_editor(const char *editor, struct position at)
{
    const bool takes_line =
        at.line > 0 && is_one_of(text_string(path_basename(editor)),
                                 NAMES("vi", "vim", "nvim", "nano", "emacs", "micro", "kak"));
    fflush(stdout);
    // NOLINTNEXTLINE(cert-env33-c): system() also leaves Ctrl-C to the editor.
    const int status = system(
        format("%s %s %s", editor, takes_line ? format("+%u", at.line) : "", path_quoted(at.file)));
    if (status == 0)
        return STATUS_OK;
    return complain(WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_FOUND
                        ? "there is no editor \"%s\"; set EDITOR to yours"
                        : "the editor \"%s\" failed",
                    editor);
}

static enum exit_status edit_file(const struct invocation *invocation, struct position at,
                                  const char *starter)
{
    int error = starter ? io_make_folders(path_parent(at.file)) : 0;
    if (starter && error == 0)
        error = user_file_replace(at.file, (struct text){0}, text_of(starter), S_IRUSR | S_IWUSR);
    if (error < 0)
        return complain("cannot make %s: %s", at.file, strerror(-error));
    const enum exit_status status = run_editor(editor_of(&invocation->process.environment), at);
    if (starter && text_is(saved_open(at.file).bytes, starter))
        io_remove(at.file);
    return status;
}

static enum exit_status refresh_links(const struct invocation *invocation)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    links_refresh(invocation, &config.state);
    return STATUS_OK;
}

static enum exit_status command_edit(const struct invocation *invocation)
{
    const struct result *result = query_resolve(invocation);
    do {
        const struct position at =
            result ? place_to_edit(invocation, result) : (struct position){0};
        if (!at.file || edit_file(invocation, at, starter_for(result, at.file)) != STATUS_OK ||
            !(result = query_resolve(invocation)))
            return STATUS_FAILED;
        if (report_problems(query_problems(&(struct query){.result = result}), NULL))
            return refresh_links(invocation);
    } while (can_ask() && ask_yes("No client can read the config like this. Edit it again?"));
    return STATUS_FAILED;
}

static const struct flag flags[] = {PROFILE_FLAG, {0}};

const struct command edit_command = {
    .name = "edit",
    .synopsis = "[NAME] [--profile NAME]",
    .summary = "open mcpconf.yaml, or a server's file, in $EDITOR, and then check it",
    .run = command_edit,
    .flags = flags,
    .most_arguments = 1,
    .complete = complete_servers,
    .shielding = SHIELD_UNTIL_EXEC,
};
