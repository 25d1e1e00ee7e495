/* Each server gets a process of its own, which can block, and can find all that the server starts.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/check/examine.h"
#include "cli/columns.h"
#include "cli/commands/table.h"
#include "cli/query.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/system/io.h"

enum { DEFAULT_SECONDS = 30, MOST_AT_ONCE = 24, WIDEST_NAME = 30 };

static struct {
    bool json;
    const char *timeout;
} options;

struct examiner {
    const struct server *server;
    pid_t pid;
    json_t *verdict;
};

struct check {
    const struct result *result;
    double seconds;
    bool prints_lines;
    int name_width;
    VECTOR(struct examiner) examiners;
};

static _Noreturn void kill_servers_and_exit(int status)
{
    /* An orphan comes to us only once its parent is dead. */
    do
        process_kill_children(getpid());
    while (wait(NULL) > 0);
    _exit(status);
}

static _Noreturn void examine_and_exit(const struct check *check, const struct server *server,
                                       int report)
{
    /* Out of the command's process group, it outlives a SIGKILL to that group and can clean up. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = kill_servers_and_exit}, NULL);
    signal(SIGPIPE, SIG_IGN);
    io_write_fd(report, text_of(json_line(examine_server(check->result, server, check->seconds))));
    kill_servers_and_exit(0);
}

/* Gives the descriptor that its verdict comes on, or -1. */
static int start(const struct check *check, struct examiner *examiner)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    examiner->pid = fork();
    if (examiner->pid == 0)
        examine_and_exit(check, examiner->server, ends[1]);
    close(ends[1]);
    return ends[0];
}

static void finish(const struct check *check, struct examiner *examiner, int *report)
{
    struct text said = text_of("");
    io_read_fd(*report, MEBIBYTE, &said);
    arena_close(report);
    if (examiner->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(examiner->pid, NULL, 0));
    examiner->verdict = json_loadb(said.data, said.size, JSON_ALLOW_NUL, NULL);
    if (!examiner->verdict)
        examiner->verdict = verdict_of_failure(
            examiner->server, "it could not be checked, for want of memory or processes");
    const char *status = json_member_string(examiner->verdict, "status");
    const enum tone tone = strcmp(status, "ok") == 0       ? TONE_GOOD
                           : strcmp(status, "failed") == 0 ? TONE_BAD
                                                           : TONE_PLAIN;
    if (check->prints_lines)
        printf("%s  %-*s  %s\n", in_tone(tone, format("%-6s", status)), check->name_width,
               printable(examiner->server->entry->label),
               printable(json_member_string(examiner->verdict, "detail")));
    fflush(stdout);
}

static void examine_all(const struct check *check)
{
    struct pollfd reports[MOST_AT_ONCE];
    struct examiner *busy[MOST_AT_ONCE];
    size_t count = 0;
    for (size_t next = 0; next < check->examiners.count || count > 0;) {
        for (; next < check->examiners.count && count < MOST_AT_ONCE; count++) {
            busy[count] = &check->examiners.items[next++];
            reports[count] = (struct pollfd){start(check, busy[count]), POLLIN};
        }
        poll(reports, count, reports[count - 1].fd < 0 ? 0 : -1);
        for (size_t i = count; i-- > 0;)
            if (reports[i].revents || reports[i].fd < 0) {
                finish(check, busy[i], &reports[i].fd);
                reports[i] = reports[--count];
                busy[i] = busy[count];
            }
    }
}

static bool is_chosen(const struct invocation *invocation, const struct server *server)
{
    FOR_EACH(name, &invocation->arguments)
        if (text_is(server->entry->name, *name))
            return true;
    return invocation->arguments.count == 0 && server->status != SERVER_DISABLED;
}

static void choose_servers(const struct invocation *invocation, struct result *result,
                           struct check *check)
{
    secret_list secrets = {0};
    FOR_EACH(server, &result->servers)
        if (is_chosen(invocation, server))
            FOR_EACH(secret, &server->unfetched)
                *VECTOR_ADD(&secrets) = *secret;
    const struct fetch_options fetching =
        fetch_options_for(invocation, result->request->state, MAY_PROMPT);
    result_fetch_secrets(result, &secrets, &fetching);
    FOR_EACH(server, &result->servers) {
        if (!is_chosen(invocation, server))
            continue;
        *VECTOR_ADD(&check->examiners) = (struct examiner){server};
        const size_t width = server->entry->name.size;
        check->name_width = width > (size_t)check->name_width && width <= WIDEST_NAME
                                ? (int)width
                                : check->name_width;
    }
}

static bool has_untrusted_project(const struct result *result)
{
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (strcmp(warning->code, "untrusted-project") == 0)
            return true;
    return false;
}

static enum exit_status command_check(const struct invocation *invocation)
{
    char *rest = "";
    struct check check = {.seconds =
                              options.timeout ? strtod(options.timeout, &rest) : DEFAULT_SECONDS,
                          .prints_lines = !options.json};
    if (!(check.seconds > 0) || !is_one_of(rest, NAMES("", "s")))
        return complain_of_usage("--timeout takes a number of seconds");
    struct result *result = query_resolve(invocation);
    if (!result || !report_problems(query_problems(&(struct query){.result = result}), NULL))
        return STATUS_FAILED;
    FOR_EACH(name, &invocation->arguments)
        if (!server_named(result, *name))
            return STATUS_FAILED;
    check.result = result;
    choose_servers(invocation, result, &check);
    examine_all(&check);

    json_t *verdicts = json_array();
    bool has_failure = false;
    FOR_EACH(examiner, &check.examiners) {
        json_array_append(verdicts, examiner->verdict);
        has_failure |= text_is(json_text(json_object_get(examiner->verdict, "status")), "failed");
    }
    if (!check.prints_lines)
        print_json(verdicts);
    if (check.examiners.count == 0 && has_untrusted_project(result))
        return complain("nothing was checked, as this project's servers are not trusted");
    return has_failure ? STATUS_FAILED : STATUS_OK;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"json", .on = &options.json},
    {"timeout", .value = &options.timeout},
    {0},
};

const struct command check_command = {
    .name = "check",
    .synopsis = "[--json] [--timeout SECONDS] [--session ID] [--cwd DIR] [INPUTS] [SERVER...]",
    .summary = "start or call each server, and list its tools",
    .run = command_check,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
