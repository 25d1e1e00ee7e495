#include "core/relay/bridge.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/system/io.h"
#include "core/relay/batches.h"

/* Outside the range that JSON-RPC reserves, as the MCP specification asks. */
enum { CODE_FAILED = -31000, CODE_NEEDS_LOGIN = -31001 };

/* Clients keep stderr in a log, or never read it, and a full pipe would stop the bridge. */
enum { MOST_WARNINGS = 50 };

/* With more than this unread by the client, the server has to wait. */
enum { LARGEST_BACKLOG = MEBIBYTE };

enum { LARGEST_HEAP_BLOCK = 256 * 1024 };

enum { AT_INPUT, AT_OUTPUT, AT_SIGNALS, AT_PARENT, FD_COUNT };

struct bridge {
    struct receiver receiver;
    const struct bridge_settings *settings;
    struct upstream *upstream;
    struct relay *relay;
    struct line_reader input;
    struct line_writer output;
    struct batches batches;
    int output_flags; /* as we found them */
    int signals, parent;
    int warnings;
    bool has_answered;
    bool is_stopping;
    int signal;
};

static void write_message(struct receiver *receiver, const struct message *message)
{
    struct bridge *bridge = (struct bridge *)receiver;
    bridge->has_answered |= message->result.size > 0;
    if (!message_is_answer(message) ||
        !batches_take(&bridge->batches, message->id, message->bytes, &bridge->output))
        line_writer_add(&bridge->output, message->bytes);
}

static void write_warning(struct receiver *receiver, const char *sentence)
{
    struct bridge *bridge = (struct bridge *)receiver;
    if (bridge->warnings == MOST_WARNINGS)
        return;
    bridge->warnings++;
    bridge->settings->warn(format("server \"%s\": %s", bridge->settings->server, sentence));
}

static void write_error(struct bridge *bridge, struct text id, int code, const char *sentence)
{
    const struct message error = message_error(
        id, code, format("mcpconf: server \"%s\": %s", bridge->settings->server, sentence));
    write_message(&bridge->receiver, &error);
}

/* Of a failed start, many clients show only stderr. A refused probe for the protocol is none. */
static void write_failure(struct receiver *receiver, struct text id, const struct failure *failure)
{
    struct bridge *bridge = (struct bridge *)receiver;
    if (!bridge->has_answered && failure->kind != FAILURE_REFUSED)
        write_warning(receiver, failure_sentence(failure));
    write_error(bridge, id, failure->kind == FAILURE_LOGIN ? CODE_NEEDS_LOGIN : CODE_FAILED,
                failure_sentence(failure));
}

static void send_on(const struct message *message, void *context)
{
    struct bridge *bridge = context;
    batches_take(&bridge->batches, message_cancelled_id(message), text_of(""), &bridge->output);
    relay_send(bridge->relay, message);
}

static void take_line(struct bridge *bridge, struct text line)
{
    if (span_is_array(line) && span_is_json(line))
        batches_open(&bridge->batches, line);
    if (messages_visit(line, send_on, bridge))
        return;
    if (span_is_json(line))
        write_error(bridge, span_member(line, "id"), RPC_INVALID_REQUEST,
                    "the client sent what is no JSON-RPC message");
    else
        write_error(bridge, text_of(""), RPC_PARSE_ERROR, "the client sent a line that is no JSON");
}

static void read_input(struct bridge *bridge)
{
    line_reader_fill(&bridge->input, STDIN_FILENO);
    struct text line;
    for (enum line_outcome outcome;
         (outcome = line_reader_next(&bridge->input, &line)) != LINE_NEEDS_MORE;) {
        if (outcome == LINE_READ)
            take_line(bridge, line);
        else
            write_error(bridge, text_of(""), RPC_INVALID_REQUEST,
                        format("the client sent a message past the limit of %d MiB",
                               LIMIT_MESSAGE_BYTES / MEBIBYTE));
    }
    if (bridge->input.has_ended)
        relay_end_input(bridge->relay);
}

static void stop(struct bridge *bridge)
{
    bridge->is_stopping = true;
    arena_close(&bridge->parent);
    bridge->upstream->stop(bridge->upstream);
}

static void read_signal(struct bridge *bridge)
{
    struct signalfd_siginfo received;
    if (read(bridge->signals, &received, sizeof received) != sizeof received)
        return;
    bridge->signal = (int)received.ssi_signo;
    stop(bridge);
}

static int take_turn(void *context)
{
    struct bridge *bridge = context;
    const size_t backlog = line_writer_backlog(&bridge->output);
    const bool reads =
        !bridge->input.has_ended && !bridge->is_stopping && !bridge->upstream->has_ended;
    struct pollfd fds[FD_COUNT] = {
        [AT_INPUT] = {reads ? STDIN_FILENO : -1, POLLIN},
        [AT_OUTPUT] = {backlog > 0 ? STDOUT_FILENO : -1, POLLOUT},
        [AT_SIGNALS] = {bridge->signals, POLLIN},
        [AT_PARENT] = {bridge->parent, POLLIN},
    };
    if (bridge->upstream->has_ended || (backlog > LARGEST_BACKLOG && !bridge->is_stopping))
        poll(fds, FD_COUNT, -1);
    else if (!relay_step(bridge->relay, (struct wait){fds, FD_COUNT}))
        return -ENOMEM;
    if (fds[AT_INPUT].revents && !bridge->upstream->has_ended)
        read_input(bridge);
    if (fds[AT_SIGNALS].revents)
        read_signal(bridge);
    if (!line_writer_flush(&bridge->output, STDOUT_FILENO) || fds[AT_PARENT].revents)
        stop(bridge);
    return 0;
}

bool bridge_has_work(const struct bridge *bridge)
{
    return !bridge->upstream->has_ended ||
           (line_writer_backlog(&bridge->output) > 0 && !bridge->is_stopping);
}

static void release_bridge(void *resource)
{
    struct bridge *bridge = resource;
    fcntl(STDOUT_FILENO, F_SETFL, bridge->output_flags);
    arena_close(&bridge->signals);
    arena_close(&bridge->parent);
    bytes_free(&bridge->input.input);
    bytes_free(&bridge->output.output);
    batches_free(&bridge->batches);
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

int bridge_open(struct upstream *upstream, const struct bridge_settings *settings,
                struct bridge **opened)
{
    struct bridge *bridge = *opened = arena_resource(sizeof *bridge, release_bridge);
    *bridge = (struct bridge){
        {write_message, write_failure, write_warning},
        settings,
        upstream,
        .input.limit = LIMIT_MESSAGE_BYTES,
        .output_flags = fcntl(STDOUT_FILENO, F_GETFL),
        /* PR_SET_PDEATHSIG would fire when the client's thread that started us ends. */
        .parent = (int)syscall(SYS_pidfd_open, getppid(), 0),
    };
    if ((bridge->signals = take_signals()) < 0)
        return -errno;
    /* After one large message, glibc would raise this limit and keep that much memory for good. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    bridge->relay = relay_open(upstream, settings->filter, &bridge->receiver);
    /* A client may write many requests before it reads. A terminal's mode is the shell's too. */
    if (!isatty(STDOUT_FILENO))
        fcntl(STDOUT_FILENO, F_SETFL, bridge->output_flags | O_NONBLOCK);
    return 0;
}

int bridge_step(struct bridge *bridge)
{
    return arena_run(take_turn, bridge);
}

int bridge_signal(const struct bridge *bridge)
{
    return bridge->signal;
}

int bridge_run(struct upstream *upstream, const struct bridge_settings *settings)
{
    struct bridge *bridge;
    int error = bridge_open(upstream, settings, &bridge);
    while (error == 0 && bridge_has_work(bridge))
        error = bridge_step(bridge);
    return error < 0 ? error : bridge->signal;
}
