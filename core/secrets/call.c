#include "core/secrets/call.h"

#include <errno.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/model/redactor.h"
#include "core/model/secret_name.h"
#include "core/system/io.h"

enum { SECONDS_WITH_TERMINAL = 60, SECONDS_WITHOUT = 10, STDERR_FD = 2 };

double call_timeout(const struct caller *caller, const struct secret *secret)
{
    if (secret->timeout_seconds > 0)
        return secret->timeout_seconds;
    return caller->has_terminal ? SECONDS_WITH_TERMINAL : SECONDS_WITHOUT;
}

static bool may_see(const struct caller *caller, const struct secret *secret, struct text name)
{
    FOR_EACH(passed, &secret->passed_variables)
        if (text_is(name, *passed))
            return true;
    for (const char *const *prefix = secret->manager->own_variables; prefix && *prefix; prefix++)
        if (text_starts_with(name, *prefix))
            return true;
    /* With no terminal of our own, that one is a client's. */
    if (text_is(name, "GPG_TTY"))
        return caller->has_terminal;
    if (is_one_of(text_label(name), NAMES("HOME", "PATH", "USER", "SSH_AUTH_SOCK",
                                          "GNOME_KEYRING_CONTROL", "PASSWORD_STORE_DIR")))
        return true;
    return !name_is_secret(name, SUSPECT_WIDELY) && !table_get(&caller->secret_names, name);
}

static string_list environment_for(const struct caller *caller, const struct secret *secret)
{
    string_list variables = {0};
    const struct table *all = &caller->environment->values;
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (may_see(caller, secret, table_key(at)))
            string_list_add(&variables, format("%s=%s", text_string(table_key(at)),
                                               (const char *)table_value(at)));
    return variables;
}

struct call call_start(const struct caller *caller, const struct secret *secret, string_list argv,
                       struct text input)
{
    const double timeout = call_timeout(caller, secret);
    struct call call = {secret, argv.items[0], .deadline = clock_seconds() + timeout};
    struct child_plan plan = {{0},
                              environment_for(caller, secret),
                              path_parent(secret->at.file),
                              caller->has_terminal,
                              input.data != NULL,
                              .dies_with_us = true};
    FOR_EACH(word, &argv)
        string_list_add(&plan.argv, path_expand_home(*word, secret->user_home));
    const int error = child_start(&plan, &call.child);
    if (error < 0) {
        call.is_over = true;
        call.failure =
            error == -ENOENT
                ? format("%s is not installed; %s", call.program, secret->manager->if_missing)
                : format("%s cannot be started: %s", call.program, strerrordesc_np(-error));
    } else if (input.data) {
        child_send(call.child, input, timeout);
        child_close_input(call.child);
    }
    return call;
}

static const char *complaint_of(const struct call *call)
{
    /* What it printed may be the secret, and so may not be quoted from its stderr either. */
    struct redactor redactor = {0};
    redactor_add(&redactor, text_trim(buffer_text(&call->child->out)));
    const char *said = redacted_tail(&redactor, buffer_text(&call->child->err));
    if (!said[0] && call->secret->manager->if_silent)
        said = call->secret->manager->if_silent;
    return format("%s %s%s%s", call->program, child_ending(call->child), said[0] ? ": " : "", said);
}

void call_check(const struct caller *caller, struct call *call)
{
    const struct child *child = call->child;
    if (call->is_over)
        return;
    /* A prompt has no line end yet. A complaint has, and is left to the finding. */
    const struct text said = buffer_text(&child->err);
    if (caller->has_terminal && child->pid && said.size > call->relayed &&
        !text_ends_with(said, "\n")) {
        io_write_fd(STDERR_FD, text_after(said, call->relayed));
        call->relayed = said.size;
    }
    if (child->out.size > LIMIT_INPUT_BYTES || said.size > MEBIBYTE)
        call->failure = format("%s does not stop printing", call->program);
    else if (!child->pid)
        call->failure = child->status != 0 ? complaint_of(call) : NULL;
    else if (clock_seconds() >= call->deadline)
        call->failure = format("%s gave no answer in %g seconds", call->program,
                               call_timeout(caller, call->secret));
    else
        return;
    child_kill(call->child);
    call->is_over = true;
}

struct call call_run(const struct caller *caller, const struct secret *secret, string_list argv,
                     struct text input)
{
    struct call call = call_start(caller, secret, argv, input);
    while (!call.is_over) {
        children_wait(&call.child, 1, call.deadline - clock_seconds());
        call_check(caller, &call);
    }
    return call;
}
