#include "core/secrets/call.h"

#include <errno.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/config/redactor.h"
#include "core/system/io.h"

enum { SECONDS_WITH_USER = 60, SECONDS_UNATTENDED = 10, STDERR_FD = 2 };

/* On a desktop, a locked manager opens a window and waits for the user to type. */
static bool may_prompt(const struct caller *caller)
{
    return caller->has_terminal || environment_setting(caller->environment, "DISPLAY") ||
           environment_setting(caller->environment, "WAYLAND_DISPLAY");
}

double call_timeout(const struct caller *caller, const struct secret *secret)
{
    if (secret->timeout_seconds > 0)
        return secret->timeout_seconds;
    return may_prompt(caller) ? SECONDS_WITH_USER : SECONDS_UNATTENDED;
}

struct call call_start(const struct caller *caller, const struct secret *secret, string_list argv,
                       struct text input)
{
    const double timeout = call_timeout(caller, secret);
    struct call call = {secret, argv.items[0], .deadline = clock_seconds() + timeout};
    const struct environment environment = manager_environment(caller, secret);
    struct child_plan plan = {{0},
                              environment_entries(&environment),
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

/* What it printed may be the secret, and so may not be quoted from its stderr either. */
static const char *redacted(const struct call *call, struct text said)
{
    struct redactor redactor = {0};
    redactor_add(&redactor, text_trim(buffer_text(&call->child->out)));
    return redacted_tail(&redactor, said);
}

/* After "secret-tool:", the rest of a line would be masked as a secret's value. */
static struct text without_program_name(const struct call *call, struct text said)
{
    struct buffer lines = {0};
    while (said.size > 0) {
        struct text line = text_take_until(&said, '\n');
        text_skip(&line, format("%s: ", text_string(path_basename(call->program))));
        buffer_add(&lines, line);
        buffer_add_char(&lines, '\n');
    }
    return buffer_text(&lines);
}

static const char *complaint_of(const struct call *call)
{
    const char *said = redacted(call, without_program_name(call, buffer_text(&call->child->err)));
    if (!said[0] && call->secret->manager->if_silent)
        said = call->secret->manager->if_silent;
    return format("%s %s%s%s", call->program, child_ending(call->child), said[0] ? ": " : "", said);
}

/*
 * A prompt is a last line that has no end yet, and closes as a question does. All else on stderr
 * could hold the secret, which is not known yet and so cannot be masked.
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
        children_wait(&call.child, 1, call.deadline - clock_seconds());
        call_check(caller, &call);
    }
    return call;
}
