/* The stdio transport's framing, one message to a line, on descriptors that must not block. */
#pragma once

#include "core/http/bytes.h"

/* Set `limit` and zero the rest. */
struct line_reader {
    size_t limit;
    struct bytes input;
    size_t taken;
    size_t searched;
    bool is_skipping; /* the rest of a line that was too long */
    bool has_ended;
};

enum line_outcome { LINE_NEEDS_MORE, LINE_READ, LINE_TOO_LONG };

/* Reads once, and returns whether there was anything. An error counts as the end. */
bool line_reader_fill(struct line_reader *reader, int fd);

/* The next line that is not blank. It holds until the next call of either function. */
enum line_outcome line_reader_next(struct line_reader *reader, struct text *line);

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
