/* How messages are cut out of a stream of bytes: by lines on stdio, and as events over HTTP. */
#pragma once

#include "core/http/bytes.h"

/* The stdio transport's framing, one message to a line, on descriptors that must not block. */

/*
 * What is kept of a message that is too long: its top level, with every map and list in it emptied.
 * That is enough to read its id, which may come first or last.
 */
struct outline {
    char bytes[512];
    size_t size;
    size_t depth;
    bool is_in_string, is_escaped;
};

/* Set `limit` and zero the rest. */
struct line_reader {
    size_t limit;
    struct bytes line; /* the start of a line whose end has not come */
    struct outline outline;
    bool is_skipping; /* It is dropping the rest of a line that was too long. */
    bool has_ended;
};

enum line_event {
    LINE_READ,     /* The text is a line that is not blank. */
    LINE_TOO_LONG, /* A line has just passed the limit. The text is empty. */
    LINE_SKIPPED,  /* That line has ended. The text is its outline. */
};

typedef void line_handler(void *context, enum line_event event, struct text text);

/* Reads once, and returns whether there was anything. An error counts as the end. */
bool line_reader_read(struct line_reader *reader, int fd, line_handler *handle, void *context);

/* What is still to be written. A zeroed one is empty. */
struct line_writer {
    struct bytes output;
    size_t written;
};

/* Takes JSON, in which a line break can only be space between tokens. */
void line_writer_add(struct line_writer *writer, struct text message);

/* Writes what the descriptor takes now. False, with the rest dropped, if its reader is gone. */
bool line_writer_flush(struct line_writer *writer, int fd);

size_t line_writer_backlog(const struct line_writer *writer);

/* Server-sent events, by the rules of the HTML standard. A zeroed parser is ready for a stream. */
struct sse_parser {
    struct bytes last_id; /* the id of the last whole event, which a new stream resumes from */
    /* how long the server asks us to wait before resuming; 0 if it has not */
    long retry_milliseconds;
    size_t searched; /* No event ends in so many bytes of the stream. Zero it for a new stream. */
};

/* The type is "message" by default, and the data is never empty. What it allocates is freed. */
typedef void sse_handler(void *context, struct text type, struct text data);

/* Takes each whole event off the front of the stream, and leaves the rest there. */
void sse_read(struct sse_parser *parser, struct bytes *stream, sse_handler *handle, void *context);
