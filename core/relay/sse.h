/* Server-sent events, read as they arrive, by the rules of the HTML standard. */
#pragma once

#include "core/http/bytes.h"

/* Set `limit` and zero the rest. Its buffers are on the heap. */
struct sse_parser {
    size_t limit;            /* on one event */
    struct bytes last_id;    /* of the last whole event, which a new stream resumes from */
    long retry_milliseconds; /* that the server asks us to wait before that; 0 if it has not */

    struct bytes line; /* the start of one whose end has not come */
    struct bytes type, data, id;
    bool has_id;
    bool has_read_line;
    bool is_after_return; /* a line feed that follows belongs to the same line end */
    bool has_given_event;
};

struct sse_event {
    struct text type; /* "message" by default */
    struct text data; /* never empty */
};

enum sse_outcome { SSE_NEEDS_MORE, SSE_EVENT, SSE_TOO_LARGE };

/* Moves past the input up to the next event, which holds until the next call. */
enum sse_outcome sse_next(struct sse_parser *parser, struct text *input, struct sse_event *event);

/* Forgets an unfinished event, for a new stream. The last id and the delay stay. */
void sse_restart(struct sse_parser *parser);
void sse_free(struct sse_parser *parser);
