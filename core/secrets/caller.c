#include "core/secrets/caller.h"

#include <fnmatch.h>

#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/config/secret_name.h"
#include "core/system/child.h"

/* A server may name these too, but a manager that lacked them would fail or pick another account.
 */
static const char *const always_passed[] = {"HOME",
                                            "PATH",
                                            "USER",
                                            "SSH_AUTH_SOCK",
                                            "GNOME_KEYRING_CONTROL",
                                            "PASSWORD_STORE_DIR",
                                            "AWS_PROFILE",
                                            "AWS_REGION",
                                            "GH_CONFIG_DIR",
                                            "GH_HOST",
                                            NULL};

/* These differ between terminals, shells and clients, and choose no account. */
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

static bool matches_any(struct text name, const char *const *patterns)
{
    const char *string = text_string(name);
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, string, 0) == 0)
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

static bool may_see(const struct caller *caller, const struct secret *secret, struct text name)
{
    FOR_EACH(passed, &secret->passed_variables)
        if (text_is(name, *passed))
            return true;
    if (matches_any(name, secret->manager->own_variables) || matches_any(name, always_passed))
        return true;
    /* With no terminal of our own, that one is a client's. */
    if (text_is(name, "GPG_TTY"))
        return caller->has_terminal;
    if (text_is(name, "BW_SESSION"))
        return runs_program(secret, "bw");
    if (text_starts_with(name, "OP_SESSION_"))
        return runs_program(secret, "op");
    return !name_is_secret(name, SUSPECT_WIDELY) && !table_get(&caller->secret_names, name);
}

struct environment manager_environment(const struct caller *caller, const struct secret *secret)
{
    struct environment passed = {0};
    const struct table *all = &caller->environment->values;
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (may_see(caller, secret, table_key(at)))
            table_put(&passed.values, table_key(at), table_value(at));
    if (secret->manager->prepare)
        secret->manager->prepare(&passed);
    return passed;
}

/* Any variable may steer a command that we do not know. */
static bool may_choose_account(const struct manager *manager, struct text name)
{
    return !matches_any(name, incidental) && (!manager->own_variables || text_is(name, "HOME") ||
                                              matches_any(name, manager->own_variables));
}

const char *caller_digest(const struct caller *caller, const struct secret *secret)
{
    const struct environment passed = manager_environment(caller, secret);
    /* PATH counts only by the program that it finds. */
    const char *program =
        program_search(secret->manager->command(secret).items[0],
                       (struct program_search){environment_setting(&passed, "PATH"),
                                               path_parent(secret->at.file)});
    string_list parts = {0};
    string_list_add(&parts, program ? program : "");
    for (void *at = table_first(&passed.values); at; at = table_next(&passed.values, at))
        if (may_choose_account(secret->manager, table_key(at)))
            string_list_add(&parts, format("%s=%zu:%s", text_string(table_key(at)),
                                           strlen(table_value(at)), (const char *)table_value(at)));
    string_list_sort(&parts);
    return digest_of(text_of(join(&parts, "\n")));
}
