/*
 * The server's side of a relay: something that takes messages and gives others back.
 *
 * An upstream is made in the caller's arena and ends with it. Its functions run in short-lived
 * arenas, so whatever it keeps between calls is on the heap. None of them blocks but step(). Any
 * of them may call the receiver.
 */
#pragma once

#include <poll.h>

#include "core/base/fault.h"
#include "core/relay/message.h"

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

/* What the arguments point to holds only for the call. */
struct receiver {
    void (*message)(struct receiver *receiver, const struct message *message);
    /* From an upstream, an empty id stands for every request that is still open. */
    void (*failure)(struct receiver *receiver, struct text id, const struct failure *failure);
    void (*warning)(struct receiver *receiver, const char *sentence);
};

enum { MOST_WAITED_FDS = 4 };

/* What the caller waits for, beside the server. step() fills in each `revents`. */
struct wait {
    struct pollfd *fds;
    size_t count;    /* at most MOST_WAITED_FDS */
    double deadline; /* by clock_seconds(); 0 for none */
};

struct upstream {
    void (*send)(struct upstream *upstream, const struct message *message);
    /* Waits once, until the server or the caller has something to do, and does the server's part.
     */
    void (*step)(struct upstream *upstream, struct wait wait);
    /* Says that no more messages will come. Answers may still arrive. */
    void (*end_input)(struct upstream *upstream);
    /* Ends it within two seconds or so. The caller goes on stepping until it has ended. */
    void (*stop)(struct upstream *upstream);

    struct receiver *receiver;
    bool has_ended;
    int wait_status; /* of a process that has ended, as from waitpid() */
};

/* The earlier of two deadlines, where 0 is none. */
double deadline_earlier(double one, double other);
bool deadline_has_passed(double deadline);

/* A time-out for poll(): -1 for no deadline. */
int deadline_milliseconds(double deadline);

extern const struct failure failure_stopped;
struct failure failure_too_large(size_t limit);

/* The cause and the cure as one sentence. */
const char *failure_sentence(const struct failure *failure);
