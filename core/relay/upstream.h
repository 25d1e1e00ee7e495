/*
 * The server's side of a relay: something that takes a client's messages and gives others back.
 *
 * Each kind of upstream embeds this struct and fills in its functions. What they share is here: the
 * tool filter, and that each request which is not cancelled gets exactly one answer or failure,
 * under the very id that the client wrote.
 *
 * An upstream is made in the caller's arena and ends with it. Its functions run in short-lived
 * arenas, so whatever it keeps between calls is on the heap. None of them blocks but step(). Any
 * of them may call the client.
 */
#pragma once

#include <poll.h>
#include <sys/queue.h>

#include "core/base/limits.h"
#include "core/relay/message.h"
#include "core/start/start.h"

enum { LIMIT_MESSAGE_BYTES = 64 * MEBIBYTE };

enum failure_kind {
    FAILURE_OTHER,
    FAILURE_REFUSED, /* the server said no to this request, and may take another */
    FAILURE_LOGIN,   /* `mcpconf login` would help */
    FAILURE_LATE,
    FAILURE_ENDED, /* the server's process is gone */
};

/* Why a request gets no answer from the server. It quotes no secret. */
struct failure {
    struct fault fault; /* its cure may be NULL */
    enum failure_kind kind;
};

/* The cause and the cure as one sentence. */
const char *failure_sentence(struct failure failure);

/* Where an upstream delivers what the server says. The arguments hold only for the call. */
struct receiver {
    void (*message)(void *context, const struct message *message);
    void (*failure)(void *context, struct text id, struct failure failure);
    void (*warning)(void *context, const char *sentence);
    void *context;
};

enum { MOST_WAITED_FDS = 8 };

/*
 * The caller's own descriptors and deadline, which step() waits for beside the server. It fills in
 * each `revents`, and uses up to four more places for descriptors of its own.
 */
struct wait {
    struct pollfd fds[MOST_WAITED_FDS];
    size_t count;
    double deadline; /* by clock_seconds(); 0 for none */
};

/* The one tool of a server that needs a login. */
#define LOGIN_TOOL "login_needed"

struct upstream {
    void (*send)(struct upstream *upstream, const struct message *message);
    /* Waits once, until the server or the caller has work, and does the server's part. */
    void (*step)(struct upstream *upstream, struct wait *wait);
    void (*end_input)(struct upstream *upstream);
    /* Ends it within two seconds or so. The caller goes on stepping until it has ended. */
    void (*stop)(struct upstream *upstream);
    void (*release)(struct upstream *upstream); /* may be NULL */

    const struct server_start *start; /* NULL for the deferred kind, whose server changes */
    /* `check` is the client, so no tool is filtered and no failure is covered up. */
    bool is_probed;
    const struct redactor *redactor; /* for quoting the server */
    struct tool_filter filter;
    size_t limit; /* the most bytes that one of the server's messages may have */

    /* The caller sets these. */
    struct receiver client;
    struct bytes *errors; /* If it is probed, this gets the end of a local server's stderr. */
    double stop_at;       /* The upstream is stopped at that time, unless it is 0. */

    TAILQ_HEAD(, open_request) requests;
    size_t backlog;        /* the memory held for messages that the server has not read yet */
    bool lists_login_tool; /* Its latest list had LOGIN_TOOL in place of the real tools. */
    bool has_input_ended;
    bool has_ended;
    int wait_status; /* that of a local server that has ended, as from waitpid() */
};

/*
 * Opens the kind that the start calls for, or gives NULL and sets the fault. The start must last as
 * long as the upstream, and the caller must ignore SIGPIPE.
 */
struct upstream *upstream_open(const struct server_start *start, bool is_probed,
                               struct fault *fault);

/*
 * Opens a local server, or sets the fault and returns the negative errno of exec(). All that the
 * server has started ends with it. Its process group is killed when the arena or this process ends.
 */
int local_open(const struct server_start *start, bool is_probed, struct upstream **upstream,
               struct fault *fault);

/* The client may get its answer before this returns. */
void upstream_send(struct upstream *upstream, struct message message);
void upstream_step(struct upstream *upstream, struct wait *wait);

/* The client has no more to say. A server that lingers after its last answer is stopped. */
void upstream_end_input(struct upstream *upstream);

/* The rest is for the kinds of upstream. */

/* A remote server is connected to at the first message. */
struct upstream *remote_open(const struct server_start *start, bool is_probed, struct fault *fault);
struct upstream *stand_in_open(const struct server_start *start);

/*
 * Gives a zeroed struct of that size, whose first member is the upstream. `given` has the
 * functions, `start` and `is_probed`.
 */
void *upstream_new(size_t size, struct upstream given);

void upstream_deliver(struct upstream *upstream, struct message message);
void upstream_fail(struct upstream *upstream, struct text id, struct failure failure);
void upstream_fail_all(struct upstream *upstream, struct failure failure);
void upstream_warn(const struct upstream *upstream, const char *sentence);

/* Tells the client that all lists have changed. The id is as for message_list_changed(). */
void upstream_announce_lists(struct upstream *upstream, struct text subscription_id);

extern const struct failure failure_stopped;
