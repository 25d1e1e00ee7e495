#include "core/relay/bridge.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "core/relay/framing.h"
#include "core/system/io.h"
#include "core/system/process.h"

/* Our error codes lie outside the range that JSON-RPC reserves, as the MCP specification asks. */
enum { CODE_FAILED = -31000, CODE_NEEDS_LOGIN = -31001 };

/* Clients keep stderr in a log, or never read it, and a full pipe would stop the bridge. */
enum { MOST_WARNINGS = 50 };

/*
 * With more than this unread by one side, the other has to wait. The client gets more room, since
 * its answers and cancellations wait too.
 */
enum { MOST_UNREAD_BY_CLIENT = MEBIBYTE, MOST_UNREAD_BY_SERVER = 8 * MEBIBYTE };

enum { LARGEST_HEAP_BLOCK = 256 * 1024 };

enum { AT_INPUT, AT_OUTPUT, AT_SIGNALS, AT_PARENT, FD_COUNT };

/*
 * In the protocol of 2025-03-26 a client may send a batch, which is an array of messages. Its
 * requests are passed on singly, and their answers are collected into one array.
 */
struct batch {
    struct batch *next;
    struct bytes awaited; /* a queue of the requests that have no answer yet */
    struct bytes answers; /* a queue */
};

struct bridge {
    const char *server;
    warning_printer *warn;
    struct upstream *upstream;

    struct line_reader input;
    struct line_writer output;
    struct batch *batches;
    int output_flags; /* stdout's flags as we found them, to restore at the end */
    int signals, parent;
    size_t warnings;
    bool has_answered;
    bool is_stopping;
    int ending; /* the signal that has ended it, or a negative errno */
};

static void open_batch(struct bridge *bridge, struct text array)
{
    struct batch batch = {bridge->batches};
    FOR_EACH_SPAN(element, array) {
        const struct message message = message_of(element.value);
        if (message_is_request(&message))
            queue_add(&batch.awaited, message_call(message.id, "call", text_of("")));
    }
    if (batch.awaited.size > 0)
        bridge->batches = memcpy(heap_alloc(sizeof batch), &batch, sizeof batch);
}

static void remove_batch(struct batch **place)
{
    struct batch *batch = *place;
    *place = batch->next;
    BYTES_FREE_ALL(&batch->awaited, &batch->answers);
    free(batch);
}

/*
 * Keeps the answer to a request of some batch, which is NULL if that was cancelled. A batch that is
 * then whole is written. False if no batch waits for this id.
 */
static bool add_to_batch(struct bridge *bridge, struct text id, const struct message *answer)
{
    struct batch **place = &bridge->batches;
    while (*place && queue_take(&(*place)->awaited, id).bytes.size == 0)
        place = &(*place)->next;
    if (*place && answer)
        queue_add(&(*place)->answers, *answer);
    if (!*place || (*place)->awaited.size > 0)
        return *place != NULL;
    const string_list answers = bytes_split(&(*place)->answers, '\0');
    if (answers.count > 0)
        line_writer_add(&bridge->output, text_of(format("[%s]", join(&answers, ","))));
    remove_batch(place);
    return true;
}

static void write_message(void *context, const struct message *message)
{
    struct bridge *bridge = context;
    bridge->has_answered |= message->result.size > 0;
    if (!message_is_answer(message) || !add_to_batch(bridge, message->id, message))
        line_writer_add(&bridge->output, message->bytes);
}

static void write_warning(void *context, const char *sentence)
{
    struct bridge *bridge = context;
    if (bridge->warnings < MOST_WARNINGS)
        bridge->warn(format("server \"%s\": %s", bridge->server, sentence));
    bridge->warnings++;
}

static void write_error(struct bridge *bridge, struct text id, int code, const char *sentence)
{
    const struct message error =
        message_error(id, code, format("mcpconf: server \"%s\": %s", bridge->server, sentence));
    write_message(bridge, &error);
}

/*
 * When a server fails to start, many clients show only its stderr, so a failure before the first
 * answer goes there too. A refusal does not: clients try a newer protocol first, and expect it.
 */
static void write_failure(void *context, struct text id, struct failure failure)
{
    struct bridge *bridge = context;
    if (!bridge->has_answered && failure.kind != FAILURE_REFUSED)
        write_warning(bridge, failure_sentence(failure));
    write_error(bridge, id, failure.kind == FAILURE_LOGIN ? CODE_NEEDS_LOGIN : CODE_FAILED,
                failure_sentence(failure));
}

static void send_on(const struct message *message, void *context)
{
    struct bridge *bridge = context;
    add_to_batch(bridge, message_cancelled_id(message), NULL);
    upstream_send(bridge->upstream, *message);
}

/* Whoever waits gets an error: the client for its request, and the server for an answer. */
static void refuse_too_long(struct bridge *bridge, struct text outline)
{
    const char *sentence = format("the client sent a message past the limit of %d MiB",
                                  LIMIT_MESSAGE_BYTES / MEBIBYTE);
    const struct message message = message_parse(outline);
    const struct message error = message_error(message.id, RPC_INVALID_REQUEST, sentence);
    if (message.bytes.size > 0 && message_is_answer(&message))
        upstream_send(bridge->upstream, error);
    else
        write_error(bridge, error.id, RPC_INVALID_REQUEST, sentence);
}

static void take_line(void *context, enum line_event event, struct text line)
{
    struct bridge *bridge = context;
    if (event == LINE_SKIPPED)
        refuse_too_long(bridge, line);
    if (event != LINE_READ)
        return;
    if (span_is_array(line) && span_is_json(line))
        open_batch(bridge, line);
    if (messages_visit(line, send_on, bridge))
        return;
    if (span_is_json(line))
        write_error(bridge, span_member(line, "id"), RPC_INVALID_REQUEST,
                    "the client sent what is no JSON-RPC message");
    else
        write_error(bridge, text_of(""), RPC_PARSE_ERROR, "the client sent a line that is no JSON");
}

static void stop(struct bridge *bridge)
{
    bridge->is_stopping = true;
    bridge->upstream->stop(bridge->upstream);
}

static int take_turn(void *context)
{
    struct bridge *bridge = context;
    struct upstream *upstream = bridge->upstream;
    const size_t backlog = line_writer_backlog(&bridge->output);
    const bool reads = !bridge->input.has_ended && !bridge->is_stopping && !upstream->has_ended &&
                       upstream->backlog <= MOST_UNREAD_BY_SERVER;
    struct wait wait = {.count = FD_COUNT};
    wait.fds[AT_INPUT] = (struct pollfd){reads ? STDIN_FILENO : -1, POLLIN};
    wait.fds[AT_OUTPUT] = (struct pollfd){backlog > 0 ? STDOUT_FILENO : -1, POLLOUT};
    wait.fds[AT_SIGNALS] = (struct pollfd){bridge->signals, POLLIN};
    wait.fds[AT_PARENT] = (struct pollfd){bridge->is_stopping ? -1 : bridge->parent, POLLIN};
    if (upstream->has_ended || (backlog > MOST_UNREAD_BY_CLIENT && !bridge->is_stopping))
        poll(wait.fds, FD_COUNT, -1);
    else
        upstream_step(upstream, &wait);

    if (wait.fds[AT_INPUT].revents && !upstream->has_ended &&
        !line_reader_read(&bridge->input, STDIN_FILENO, take_line, bridge) &&
        bridge->input.has_ended)
        upstream_end_input(upstream);
    struct signalfd_siginfo received;
    if (wait.fds[AT_SIGNALS].revents && read(bridge->signals, &received, sizeof received) > 0) {
        bridge->ending = (int)received.ssi_signo;
        stop(bridge);
    }
    if (!line_writer_flush(&bridge->output, STDOUT_FILENO) || wait.fds[AT_PARENT].revents)
        stop(bridge);
    return 0;
}

bool bridge_has_work(const struct bridge *bridge)
{
    const bool has_output = line_writer_backlog(&bridge->output) > 0 && !bridge->is_stopping;
    return bridge->ending >= 0 && (!bridge->upstream->has_ended || has_output);
}

static void release_bridge(void *resource)
{
    struct bridge *bridge = resource;
    fcntl(STDOUT_FILENO, F_SETFL, bridge->output_flags);
    arena_close(&bridge->signals);
    arena_close(&bridge->parent);
    BYTES_FREE_ALL(&bridge->input.line, &bridge->output.output);
    while (bridge->batches)
        remove_batch(&bridge->batches);
}

static int take_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

struct bridge *bridge_open(struct upstream *upstream, const char *server, warning_printer *warn)
{
    struct bridge *bridge = arena_resource(sizeof *bridge, release_bridge);
    *bridge = (struct bridge){server,
                              warn,
                              upstream,
                              {LIMIT_MESSAGE_BYTES},
                              .output_flags = fcntl(STDOUT_FILENO, F_GETFL)};
    /* PR_SET_PDEATHSIG would fire when the client's thread that started us ends. */
    bridge->parent = process_exit_signal(getppid());
    bridge->signals = take_signals();
    bridge->ending = bridge->signals < 0 ? -errno : 0;
    upstream->client = (struct receiver){write_message, write_failure, write_warning, bridge};
    /* After one large message, glibc would raise this limit and keep that much memory for good. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    /* A client may write many requests before it reads. A terminal's mode is the shell's too. */
    if (!isatty(STDOUT_FILENO))
        fcntl(STDOUT_FILENO, F_SETFL, bridge->output_flags | O_NONBLOCK);
    return bridge;
}

void bridge_step(struct bridge *bridge)
{
    if (arena_run(take_turn, bridge) < 0)
        bridge->ending = -ENOMEM;
}

int bridge_ending(const struct bridge *bridge)
{
    return bridge->ending;
}

int bridge_run(struct upstream *upstream, const char *server, warning_printer *warn)
{
    struct bridge *bridge = bridge_open(upstream, server, warn);
    while (bridge_has_work(bridge))
        bridge_step(bridge);
    return bridge->ending;
}
