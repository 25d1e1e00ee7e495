/* A stream gives the same events wherever the network cuts it. */
#include "core/relay/framing.h"
#include "tests/fuzz/harness.h"

static void add_event(void *events, struct text type, struct text data)
{
    REQUIRE(type.size > 0 && data.size > 0);
    bytes_append(events, text_of(format("%zu %zu ", type.size, data.size)));
    bytes_append(events, type);
    bytes_append(events, data);
}

static struct text events_of(struct text input, size_t piece_size)
{
    struct sse_parser parser = {0};
    struct bytes stream = {0}, events = {0};
    for (size_t at = 0; at < input.size; at += piece_size) {
        bytes_append(&stream, text_slice(input, at, piece_size));
        sse_read(&parser, &stream, add_event, &events);
    }
    /* The id goes back to the server in a header. */
    const struct text id = bytes_text(&parser.last_id);
    REQUIRE(strcspn(id.data, "\r\n") == id.size);
    struct buffer all = {0};
    buffer_add(&all, bytes_text(&events));
    buffer_format(&all, "%ld %s", parser.retry_milliseconds, id.data);
    BYTES_FREE_ALL(&stream, &events, &parser.last_id);
    return buffer_text(&all);
}

void fuzz(struct text input)
{
    const struct text whole = events_of(input, input.size);
    REQUIRE(text_equals(whole, events_of(input, 1)));
    REQUIRE(text_equals(whole, events_of(input, 2 + input.size % 7)));
}
