/* A stream gives the same events wherever the network cuts it, and stays within its limit. */
#include "core/relay/sse.h"
#include "tests/fuzz/harness.h"

enum { LIMIT = 1024 };

static void add_events(struct sse_parser *parser, struct text piece, struct buffer *events,
                       bool *is_too_large)
{
    struct sse_event event;
    enum sse_outcome outcome;
    while ((outcome = sse_next(parser, &piece, &event)) == SSE_EVENT) {
        REQUIRE(event.type.size > 0 && event.data.size > 0 && event.data.size <= LIMIT);
        buffer_add_string(events, format("%zu %zu ", event.type.size, event.data.size));
        buffer_add(events, event.type);
        buffer_add(events, event.data);
    }
    *is_too_large = outcome == SSE_TOO_LARGE;
    REQUIRE(*is_too_large || piece.size == 0);
}

static struct text events_of(struct text input, size_t piece_size)
{
    struct sse_parser parser = {.limit = LIMIT};
    struct buffer events = {0};
    for (bool is_too_large = false; input.size > 0 && !is_too_large;) {
        const struct text piece = {input.data, piece_size < input.size ? piece_size : input.size};
        add_events(&parser, piece, &events, &is_too_large);
        input = text_after(input, piece.size);
    }
    /* The id goes back to the server in a header. */
    const struct text id = bytes_text(&parser.last_id);
    REQUIRE(strcspn(id.data, "\r\n") == id.size);
    buffer_add_string(&events, format("%ld %s", parser.retry_milliseconds, id.data));
    sse_free(&parser);
    return buffer_text(&events);
}

void fuzz(struct text input)
{
    const struct text whole = events_of(input, input.size);
    REQUIRE(text_equals(whole, events_of(input, 1)));
    REQUIRE(text_equals(whole, events_of(input, 2 + input.size % 7)));
}
