#include "cli/check/checking.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/logging.h"
#include "cli/query.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/start/start.h"
#include "core/system/io.h"

enum { MOST_AT_ONCE = 24, LARGEST_VERDICT = 64 * MEBIBYTE };

struct examiner {
    size_t index; /* of its examination */
    pid_t pid;
};

static void fetch_secrets(const struct invocation *invocation, struct result *result,
                          const string_list *names)
{
    secret_list secrets = {0};
    FOR_EACH(name, names)
        FOR_EACH(secret, &server_named(result, *name)->unfetched)
            *VECTOR_ADD(&secrets) = *secret;
    const struct fetch_options fetching =
        fetch_options_for(invocation, result->request->state, MAY_PROMPT);
    result_fetch_secrets(result, &secrets, &fetching);
}

examination_list examinations_of(const struct invocation *invocation, struct result *result,
                                 const string_list *names, const struct client *client)
{
    fetch_secrets(invocation, result, names);
    examination_list examinations = {0};
    FOR_EACH(name, names) {
        const struct server *server = server_named(result, *name);
        const struct server_start start = start_for_client(result, server, client);
        log_exec(invocation, start.refusal.cause ? ACCESS_REFUSED : ACCESS_START, *name, &start,
                 NULL);
        *VECTOR_ADD(&examinations) = (struct examination){result, server, start, client};
    }
    return examinations;
}

static _Noreturn void kill_servers_and_exit(int status)
{
    /* An orphan comes to us only once its parent is dead. */
    do
        process_kill_children(getpid());
    while (wait(NULL) > 0);
    _exit(status);
}

static _Noreturn void examine_and_exit(const struct examination *examination, int report)
{
    /* Out of the command's process group, it outlives a SIGKILL to that group and can clean up. */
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

/* Gives the descriptor that its verdict comes on, or -1. */
static int start(const struct examination *examination, pid_t *pid)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *pid = fork();
    if (*pid == 0)
        examine_and_exit(examination, ends[1]);
    close(ends[1]);
    return ends[0];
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
            busy[count] = (struct examiner){next};
            reports[count] =
                (struct pollfd){start(&examinations->items[next], &busy[count].pid), POLLIN};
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

bool server_tool_names(const struct invocation *invocation, struct result *result, const char *name,
                       string_list *tools)
{
    if (!server_named(result, name))
        return false;
    const string_list names = string_list_of(NAMES(name));
    const examination_list examinations = examinations_of(invocation, result, &names, NULL);
    FOR_EACH(examination, &examinations)
        examination->start.filter = (struct tool_filter){0};
    const json_t *verdict = json_array_get(examine_all(&examinations, NULL, NULL), 0);
    *tools = json_strings(json_object_get(verdict, "tool_names"));
    if (tools->count > 0 || verdict_is(verdict, "ok"))
        return true;
    complain("server \"%s\": %s", name, json_member_string(verdict, "detail"));
    return false;
}
