#include "cli/check/checking.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/logging.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/system/child.h"
#include "core/system/io.h"

enum { MOST_AT_ONCE = 24, LARGEST_VERDICT = 64 * MEBIBYTE };

struct examiner {
    size_t index; /* of its examination */
    pid_t pid;
};

examination_list examinations_of(const struct invocation *invocation, struct result *result,
                                 const string_list *names, const struct client *client)
{
    secret_list secrets = {0};
    FOR_EACH(name, names)
        FOR_EACH(secret, &server_named(result, *name)->unfetched)
            *VECTOR_ADD(&secrets) = *secret;
    const struct fetch_options fetching = fetch_options_for(result->request, MAY_PROMPT);
    result_fetch_secrets(result, &secrets, &fetching);
    examination_list examinations = {0};
    FOR_EACH(name, names) {
        const struct server_start start =
            start_of_server(result, server_named(result, *name), client);
        log_start(invocation, *name, &start, NULL);
        *VECTOR_ADD(&examinations) = (struct examination){start, client};
    }
    return examinations;
}

static _Noreturn void kill_servers_and_exit(int status)
{
    /* An orphan becomes our child only once its parent is dead, so this takes several rounds. */
    do
        process_kill_children(getpid());
    while (wait(NULL) > 0);
    _exit(status);
}

static _Noreturn void examine_and_exit(const struct examination *examination, int report)
{
    /* Outside the command's process group, this process outlives a SIGKILL and can clean up. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = kill_servers_and_exit}, NULL);
    signal(SIGPIPE, SIG_IGN);
    io_write_fd(report, text_of(json_line(examine(examination))));
    kill_servers_and_exit(0);
}

static json_t *finish(const struct examination *examination, pid_t pid, int *report)
{
    struct text said = text_of("");
    io_read_fd(*report, LARGEST_VERDICT, &said);
    arena_close(report);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    json_t *verdict = json_loadb(said.data, said.size, JSON_ALLOW_NUL, NULL);
    return verdict ? verdict
                   : verdict_of_failure(examination,
                                        "it could not be checked, for want of memory or processes");
}

json_t *examine_all(const examination_list *examinations, verdict_reporter *report, void *context)
{
    struct pollfd reports[MOST_AT_ONCE];
    struct examiner busy[MOST_AT_ONCE];
    json_t *verdicts = json_array();
    for (size_t next = 0, count = 0; next < examinations->count || count > 0;) {
        for (; next < examinations->count && count < MOST_AT_ONCE; next++, count++) {
            reports[count] = (struct pollfd){-1, POLLIN};
            busy[count] = (struct examiner){next, fork_with_pipe(&reports[count].fd)};
            if (busy[count].pid == 0)
                examine_and_exit(&examinations->items[next], reports[count].fd);
            json_array_append(verdicts, json_null());
        }
        poll(reports, count, reports[count - 1].fd < 0 ? 0 : -1);
        for (size_t i = count; i-- > 0;) {
            if (!reports[i].revents && reports[i].fd >= 0)
                continue;
            json_t *verdict =
                finish(&examinations->items[busy[i].index], busy[i].pid, &reports[i].fd);
            json_array_set(verdicts, busy[i].index, verdict);
            if (report)
                report(verdict, context);
            reports[i] = reports[--count];
            busy[i] = busy[count];
        }
    }
    return verdicts;
}

string_list server_tool_names(const struct invocation *invocation, struct result *result,
                              const char *name)
{
    const examination_list examinations =
        examinations_of(invocation, result, &(string_list){&name, 1}, NULL);
    FOR_EACH(examination, &examinations)
        examination->start.filter = (struct tool_filter){0};
    const json_t *verdict = json_array_get(examine_all(&examinations, NULL, NULL), 0);
    const string_list tools = json_strings(json_object_get(verdict, "tool_names"));
    if (tools.count == 0 && !verdict_is(verdict, "ok"))
        die("server \"%s\": %s", name, json_member_string(verdict, "detail"));
    return tools;
}
