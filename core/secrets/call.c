#include "core/secrets/call.h"

#include <errno.h>
#include <fnmatch.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/config/masking.h"
#include "core/config/secret_guess.h"
#include "core/system/io.h"

/*
 * A manager always gets these variables, even if an entry uses one as a secret. Without them it
 * would fail, or pick another account.
 */
static const char *const *const always_passed =
    NAMES("HOME", "PATH", "USER", "SSH_AUTH_SOCK", "GNOME_KEYRING_CONTROL", "PASSWORD_STORE_DIR",
          "AWS_PROFILE", "AWS_REGION", "GH_CONFIG_DIR", "GH_HOST");

/*
 * These variables differ between terminals, shells and clients, and choose no account. So they do
 * not keep two callers from sharing a cached value.
 */
static const char *const incidental[] = {
    // clang-format off
    "_", "PATH", "PWD", "OLDPWD", "SHLVL", "SHELL", "PS[0-4]", "HIST*", "LANG", "LANGUAGE", "LC_*",
    "TERM", "TERM_*", "TERMINFO*", "TERMINAL_*", "COLORTERM", "COLORFGBG", "*_COLOR", "LS_COLORS",
    "COLUMNS", "LINES", "PAGER", "*_PAGER", "EDITOR", "*_EDITOR", "VISUAL", "GPG_TTY",
    "TMUX", "TMUX_*", "STY", "WINDOW", "WINDOWID", "ZELLIJ*", "VTE_*", "GNOME_TERMINAL_*",
    "KONSOLE_*", "KITTY_*", "WEZTERM_*", "ALACRITTY_*", "GHOSTTY_*", "WT_*", "WSL_INTEROP",
    "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
    "XDG_SESSION_*", "XDG_VTNR", "XDG_ACTIVATION_*", "DESKTOP_STARTUP_ID", "GIO_LAUNCHED_*",
    "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MANAGERPID", "MEMORY_PRESSURE_*",
    "DIRENV_*", "STARSHIP_*", "ATUIN_*", "__MISE_*", "VIRTUAL_ENV*", "npm_*", "INIT_CWD",
    "MCPCONF_*", "CLAUDECODE", "CLAUDE_CODE_*", "CLAUDE_PROJECT_DIR", "CODEX_SANDBOX*",
    "CODEX_MANAGED_*", "CODEX_THREAD_ID", "GEMINI_CLI*", "OPENCODE", "OPENCODE_PID", "AGENT",
    "VSCODE_*", "CURSOR_*", "ZED_*", "ELECTRON_*",
    /* A session's key unlocks the account that other variables have chosen. */
    "OP_SESSION_*", "BW_SESSION", NULL
    // clang-format on
};

static bool matches_any(const char *name, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

/* The program may stand anywhere, as in [sh, -c, "bw get password x"]. */
static bool runs_program(const struct secret *secret, const char *program)
{
    FOR_EACH(argument, &secret->command)
        for (struct text rest = text_of(*argument); rest.size > 0;) {
            const struct text word = {rest.data, text_span(rest, ASCII_WORD)};
            if (text_is(word, program))
                return true;
            rest = text_after(rest, word.size ? word.size : 1);
        }
    return false;
}

static bool may_see(const struct caller *caller, const struct secret *secret, const char *name)
{
    if (string_list_has(&secret->passed_variables, name) || is_one_of(name, always_passed) ||
        matches_any(name, secret->manager->own_variables))
        return true;
    /* If we have no terminal, GPG_TTY names a client's, where a prompt would garble the screen. */
    if (strcmp(name, "GPG_TTY") == 0)
        return caller->has_terminal;
    if (strcmp(name, "BW_SESSION") == 0)
        return runs_program(secret, "bw");
    if (starts_with(name, "OP_SESSION_"))
        return runs_program(secret, "op");
    return !name_is_secret(text_of(name), SUSPECT_WIDELY) &&
           !table_get(&caller->secret_names, text_of(name));
}

/* The caller's variables, without the secrets that this manager has no use for. */
static struct environment manager_environment(const struct caller *caller,
                                              const struct secret *secret)
{
    struct environment passed = {0};
    const struct table *all = &caller->environment->values;
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (may_see(caller, secret, table_key(at).data))
            table_put(&passed.values, table_key(at), table_value(at));
    if (secret->manager->prepare)
        secret->manager->prepare(&passed);
    return passed;
}

/* Any variable may steer a command that we do not know. */
static bool may_choose_account(const struct manager *manager, const char *name)
{
    return (!manager->own_variables || strcmp(name, "HOME") == 0 ||
            matches_any(name, manager->own_variables)) &&
           !matches_any(name, incidental);
}

const char *caller_digest(const struct caller *caller, const struct secret *secret)
{
    const struct environment passed = manager_environment(caller, secret);
    /* PATH counts only by the program that it finds. */
    const char *program =
        program_search(secret->manager->command(secret).items[0],
                       (struct program_search){environment_setting(&passed, "PATH"),
                                               path_parent(secret->at.file)});
    string_list parts = string_list_of(NAMES(program ? program : ""));
    for (void *at = table_first(&passed.values); at; at = table_next(&passed.values, at))
        if (may_choose_account(secret->manager, table_key(at).data))
            string_list_add(&parts, format("%s=%zu:%s", table_key(at).data, strlen(table_value(at)),
                                           (const char *)table_value(at)));
    string_list_sort(&parts);
    return digest_of(text_of(join(&parts, "\n")));
}

enum { SECONDS_WITH_USER = 60, SECONDS_UNATTENDED = 10, STDERR_FD = 2 };

double call_timeout(const struct caller *caller, const struct secret *secret)
{
    /* On a desktop, a locked manager opens a window and waits for the user to type. */
    const bool may_prompt = caller->has_terminal ||
                            environment_setting(caller->environment, "DISPLAY") ||
                            environment_setting(caller->environment, "WAYLAND_DISPLAY");
    const double usual = may_prompt ? SECONDS_WITH_USER : SECONDS_UNATTENDED;
    return secret->timeout_seconds > 0 ? secret->timeout_seconds : usual;
}

struct call call_start(const struct caller *caller, const struct secret *secret, string_list argv,
                       struct text input)
{
    const double timeout = call_timeout(caller, secret);
    struct call call = {secret, argv.items[0], .deadline = clock_seconds() + timeout};
    const struct environment environment = manager_environment(caller, secret);
    const enum child_stream usual_input = caller->has_terminal ? STREAM_TERMINAL : STREAM_NONE;
    struct child_plan plan = {.environment = environment_entries(&environment),
                              .directory = path_parent(secret->at.file),
                              .input = input.data ? STREAM_SOCKET : usual_input,
                              .output = STREAM_PIPE,
                              .errors = STREAM_PIPE,
                              .shares_group = caller->has_terminal,
                              .dies_with_us = true};
    FOR_EACH(word, &argv)
        string_list_add(&plan.argv, path_expand_home(*word, secret->user_home));
    const int error = child_start(&plan, &call.child);
    call.is_over = error < 0;
    if (error == -ENOENT)
        call.failure = format("%s is not installed; %s", call.program, secret->manager->if_missing);
    else if (error < 0)
        call.failure = format("%s cannot be started: %s", call.program, strerrordesc_np(-error));
    else if (input.data)
        child_send(call.child, input, call.deadline);
    return call;
}

/*
 * What the program printed on stdout may be the secret, so that is masked in what it said on
 * stderr.
 */
static const char *redacted(const struct call *call, struct text said)
{
    struct redactor redactor = {0};
    redactor_add(&redactor, text_trim(buffer_text(&call->child->out)));
    return redacted_tail(&redactor, said);
}

static const char *complaint_of(const struct call *call)
{
    struct buffer lines = {0};
    for (struct text rest = buffer_text(&call->child->err); rest.size > 0;) {
        /*
         * The program's name is taken off each line, since the masking would take "secret-tool:
         * TEXT" for a name and its value, and hide the text.
         */
        text_skip(&rest, format("%s: ", text_string(path_basename(call->program))));
        buffer_add(&lines, text_take_until(&rest, '\n'));
        buffer_add_char(&lines, '\n');
    }
    const char *said = redacted(call, buffer_text(&lines));
    if (!said[0] && call->secret->manager->if_silent)
        said = call->secret->manager->if_silent;
    return format("%s %s%s%s", call->program, child_ending(call->child->status),
                  said[0] ? ": " : "", said);
}

/*
 * Passes a manager's prompt on to our terminal. A prompt is a last line that has no newline yet,
 * and ends as a question does. Nothing else on its stderr is shown: it could hold the secret, which
 * is not known yet and so cannot be masked.
 */
static void show_prompt(struct call *call)
{
    const struct text said = text_after(buffer_text(&call->child->err), call->relayed);
    const char *line_end = memrchr(said.data, '\n', said.size);
    const struct text line =
        text_trim(line_end ? text_between(line_end + 1, text_end(said)) : said);
    if (line.size == 0 || !strchr(":?>])", text_end(line)[-1]))
        return;
    io_write_fd(STDERR_FD, text_of(format("%s ", redacted(call, line))));
    call->relayed += said.size;
}

void call_check(const struct caller *caller, struct call *call)
{
    const struct child *child = call->child;
    if (call->is_over)
        return;
    if (caller->has_terminal && child->pid)
        show_prompt(call);
    if (child->out.size > LIMIT_INPUT_BYTES || child->err.size > MEBIBYTE)
        call->failure = format("%s does not stop printing", call->program);
    else if (!child->pid)
        call->failure = child->status != 0 ? complaint_of(call) : NULL;
    else if (clock_seconds() >= call->deadline)
        call->failure = format("%s gave no answer in %g seconds", call->program,
                               call_timeout(caller, call->secret));
    else
        return;
    call->has_timed_out = child->pid && clock_seconds() >= call->deadline;
    child_kill(call->child);
    call->is_over = true;
}

struct call call_run(const struct caller *caller, const struct secret *secret, string_list argv,
                     struct text input)
{
    struct call call = call_start(caller, secret, argv, input);
    while (!call.is_over) {
        children_wait_until(&call.child, 1, call.deadline);
        call_check(caller, &call);
    }
    return call;
}
