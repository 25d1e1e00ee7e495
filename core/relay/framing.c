#include "core/relay/framing.h"

#include <errno.h>
#include <unistd.h>

enum { READ_BYTES = 65536 };

bool line_reader_fill(struct line_reader *reader, int fd)
{
    struct bytes *input = &reader->input;
    if (!bytes_reserve(input, READ_BYTES))
        arena_exhausted();
    const ssize_t size = read(fd, input->data + input->size, READ_BYTES);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    reader->has_ended = size <= 0;
    /* The last line may lack its end. */
    if (reader->has_ended)
        input->data[input->size] = '\n';
    input->size += reader->has_ended ? 1 : (size_t)size;
    return !reader->has_ended;
}

/* Keeps the start of an unfinished line, unless that is too long already. */
static enum line_outcome keep_rest(struct line_reader *reader)
{
    const bool is_too_long = reader->input.size - reader->taken > reader->limit;
    reader->is_skipping |= is_too_long;
    bytes_drop(&reader->input, reader->is_skipping ? reader->input.size : reader->taken);
    reader->taken = 0;
    reader->searched = reader->input.size;
    return is_too_long ? LINE_TOO_LONG : LINE_NEEDS_MORE;
}

enum line_outcome line_reader_next(struct line_reader *reader, struct text *line)
{
    for (;;) {
        const struct text input = bytes_text(&reader->input);
        const char *end =
            memchr(input.data + reader->searched, '\n', input.size - reader->searched);
        if (!end)
            return keep_rest(reader);
        const bool was_skipping = reader->is_skipping;
        *line = text_trim(text_between(input.data + reader->taken, end));
        reader->taken = reader->searched = (size_t)(end + 1 - input.data);
        reader->is_skipping = false;
        if (!was_skipping && line->size > 0)
            return line->size > reader->limit ? LINE_TOO_LONG : LINE_READ;
    }
}

static void blank_out(char *at, const char *end, char unwanted)
{
    while ((at = memchr(at, unwanted, (size_t)(end - at))))
        *at = ' ';
}

void line_writer_add(struct line_writer *writer, struct text message)
{
    struct bytes *output = &writer->output;
    if (!bytes_reserve(output, message.size + 1))
        arena_exhausted();
    char *start = output->data + output->size;
    bytes_add(output, message);
    blank_out(start, start + message.size, '\n');
    blank_out(start, start + message.size, '\r');
    bytes_add(output, text_of("\n"));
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
