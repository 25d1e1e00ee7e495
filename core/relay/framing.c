#include "core/relay/framing.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_BYTES = 65536 };

static void outline_add(struct outline *outline, struct text text)
{
    for (const char *at = text.data; at < text_end(text); at++) {
        const bool is_syntax = !outline->is_in_string;
        outline->depth -= is_syntax && (*at == '}' || *at == ']');
        if (outline->depth <= 1 && outline->size < sizeof outline->bytes)
            outline->bytes[outline->size++] = *at;
        outline->depth += is_syntax && (*at == '{' || *at == '[');
        outline->is_in_string ^= *at == '"' && !outline->is_escaped;
        outline->is_escaped = *at == '\\' && !outline->is_escaped;
    }
}

static void end_line(struct line_reader *reader, line_handler *handle, void *context)
{
    const struct text line = text_trim(bytes_text(&reader->line));
    if (reader->is_skipping) {
        handle(context, LINE_SKIPPED,
               text_trim((struct text){reader->outline.bytes, reader->outline.size}));
        *reader = (struct line_reader){reader->limit, .has_ended = reader->has_ended};
    } else if (line.size > 0) {
        handle(context, LINE_READ, line);
    }
    bytes_drop(&reader->line, reader->line.size);
}

bool line_reader_read(struct line_reader *reader, int fd, line_handler *handle, void *context)
{
    char chunk[READ_BYTES];
    const ssize_t size = read(fd, chunk, sizeof chunk);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    reader->has_ended = size <= 0;
    /* The last line may lack its end. */
    for (struct text rest = size > 0 ? (struct text){chunk, (size_t)size} : text_of("\n");
         rest.size > 0;) {
        const struct text piece = text_take_until(&rest, '\n');
        if (!reader->is_skipping && reader->line.size + piece.size > reader->limit) {
            reader->is_skipping = true;
            outline_add(&reader->outline, bytes_text(&reader->line));
            bytes_free(&reader->line);
            handle(context, LINE_TOO_LONG, text_of(""));
        }
        if (reader->is_skipping)
            outline_add(&reader->outline, piece);
        else
            bytes_append(&reader->line, piece);
        if (text_end(piece) < rest.data)
            end_line(reader, handle, context);
    }
    return !reader->has_ended;
}

void line_writer_add(struct line_writer *writer, struct text message)
{
    bytes_append(&writer->output, message);
    for (char *at = writer->output.data + writer->output.size - message.size;
         (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    bytes_append(&writer->output, text_of("\n"));
}

bool line_writer_flush(struct line_writer *writer, int fd)
{
    const size_t backlog = line_writer_backlog(writer);
    const ssize_t size =
        backlog > 0 ? write(fd, writer->output.data + writer->written, backlog) : 0;
    const bool is_broken = size < 0 && errno != EAGAIN && errno != EINTR;
    writer->written += is_broken ? backlog : size > 0 ? (size_t)size : 0;
    /* Moving the rest up after every write would be quadratic. */
    if (writer->written >= line_writer_backlog(writer)) {
        bytes_drop(&writer->output, writer->written);
        writer->written = 0;
    }
    return !is_broken;
}

size_t line_writer_backlog(const struct line_writer *writer)
{
    return writer->output.size - writer->written;
}

/* Gives the next CR or LF, or the end. The bytes must have one of those or a NUL at their end. */
static const char *line_end(const char *at, const char *end)
{
    while ((at += strcspn(at, "\r\n")) < end && *at == '\0')
        at++;
    return at;
}

/* An event with no data only sets the id, as the one that opens a resumable stream does. */
static void read_event(struct sse_parser *parser, struct text event, sse_handler *handle,
                       void *context)
{
    struct text type = text_of("");
    struct buffer data = {0};
    buffer_reserve(&data, event.size);
    for (const char *at = event.data; at < text_end(event);) {
        struct text value = text_between(at, line_end(at, text_end(event)));
        at = text_end(value) + 1;
        text_skip(&value, BYTE_ORDER_MARK);
        const struct text name = text_take_until(&value, ':');
        text_skip(&value, " ");
        if (text_is(name, "data")) {
            buffer_add(&data, value);
            buffer_add_char(&data, '\n');
        } else if (text_is(name, "event")) {
            type = value;
        } else if (text_is(name, "id") && !memchr(value.data, '\0', value.size)) {
            bytes_set(&parser->last_id, value);
        } else if (text_is(name, "retry") && value.size > 0 &&
                   text_span(value, ASCII_DIGITS) == value.size) {
            parser->retry_milliseconds = strtol(text_string(value), NULL, 10);
        }
    }
    if (data.size > 1)
        handle(context, type.size > 0 ? type : text_of("message"),
               (struct text){data.data, data.size - 1});
}

/*
 * A blank line ends an event, and a line may end in CR, LF or CRLF. So an event ends wherever two
 * of those bytes follow each other, except as CRLF. Gives the first of the two, or the end.
 */
static const char *event_end(const char *at, const char *end)
{
    while ((at = line_end(at, end)) < end && at[1] != '\r' && !(at[0] == '\n' && at[1] == '\n'))
        at++;
    return at;
}

void sse_read(struct sse_parser *parser, struct bytes *stream, sse_handler *handle, void *context)
{
    struct text rest = bytes_text(stream);
    const char *const end = text_end(rest);
    for (const char *at = rest.data + parser->searched; (at = event_end(at, end)) < end;
         at = rest.data) {
        const struct arena_mark mark = arena_mark();
        read_event(parser, text_between(rest.data, at), handle, context);
        arena_rewind(mark);
        rest = text_between(at + 2, end);
        /* If the LF of a blank line's CRLF comes later, it is an empty line in the next event. */
        text_skip(&rest, "\n");
    }
    parser->searched = rest.size - (rest.size > 0);
    bytes_drop(stream, stream->size - rest.size);
}
