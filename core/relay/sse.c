#include "core/relay/sse.h"

#include <stdlib.h>

static void take_field(struct sse_parser *parser, struct text line)
{
    const struct text name = text_take_until(&line, ':');
    text_skip(&line, " ");
    if (text_is(name, "data")) {
        bytes_append(&parser->data, line);
        bytes_append(&parser->data, text_of("\n"));
    } else if (text_is(name, "event")) {
        bytes_set(&parser->type, line);
    } else if (text_is(name, "id") && !memchr(line.data, '\0', line.size)) {
        bytes_set(&parser->id, line);
        parser->has_id = true;
    } else if (text_is(name, "retry") && line.size > 0 &&
               text_span(line, ASCII_DIGITS) == line.size) {
        parser->retry_milliseconds = strtol(text_string(line), NULL, 10);
    }
}

static void clear_event(struct sse_parser *parser)
{
    bytes_drop(&parser->type, parser->type.size);
    bytes_drop(&parser->data, parser->data.size);
    parser->has_id = parser->has_given_event = false;
}

/* An event with no data only sets the id, as the one that opens a resumable stream does. */
static bool end_event(struct sse_parser *parser, struct sse_event *event)
{
    if (parser->has_id)
        bytes_set(&parser->last_id, bytes_text(&parser->id));
    if (parser->data.size <= 1) {
        clear_event(parser);
        return false;
    }
    *event =
        (struct sse_event){parser->type.size > 0 ? bytes_text(&parser->type) : text_of("message"),
                           {parser->data.data, parser->data.size - 1}};
    parser->has_given_event = true;
    return true;
}

/* Returns whether the line ends an event. */
static bool take_line(struct sse_parser *parser, struct text line, struct sse_event *event)
{
    if (parser->line.size > 0) {
        bytes_append(&parser->line, line);
        line = bytes_text(&parser->line);
    }
    if (!parser->has_read_line)
        text_skip(&line, "\xef\xbb\xbf");
    parser->has_read_line = true;
    if (line.size > 0)
        take_field(parser, line);
    bytes_drop(&parser->line, parser->line.size);
    return line.size == 0 && end_event(parser, event);
}

/* The search goes window by window, so that it stays linear whichever line end a server uses. */
static size_t line_length(struct text input)
{
    enum { WINDOW = 512 };
    for (size_t at = 0; at < input.size; at += WINDOW) {
        const size_t size = input.size - at < WINDOW ? input.size - at : WINDOW;
        const char *start = input.data + at;
        const char *feed = memchr(start, '\n', size);
        const char *carriage = memchr(start, '\r', feed ? (size_t)(feed - start) : size);
        if (carriage || feed)
            return (size_t)((carriage ? carriage : feed) - input.data);
    }
    return input.size;
}

enum sse_outcome sse_next(struct sse_parser *parser, struct text *input, struct sse_event *event)
{
    if (parser->has_given_event)
        clear_event(parser);
    while (input->size > 0) {
        if (parser->is_after_return)
            text_skip(input, "\n");
        const struct text line = {input->data, line_length(*input)};
        if (parser->data.size + parser->line.size + line.size > parser->limit)
            return SSE_TOO_LARGE;
        const bool is_whole = line.size < input->size;
        parser->is_after_return = is_whole && input->data[line.size] == '\r';
        *input = text_after(*input, line.size + is_whole);
        if (!is_whole)
            bytes_append(&parser->line, line);
        else if (take_line(parser, line, event))
            return SSE_EVENT;
    }
    return SSE_NEEDS_MORE;
}

void sse_restart(struct sse_parser *parser)
{
    clear_event(parser);
    bytes_free(&parser->line);
    parser->has_read_line = parser->is_after_return = false;
}

void sse_free(struct sse_parser *parser)
{
    struct bytes *const all[] = {&parser->last_id, &parser->line, &parser->type, &parser->data,
                                 &parser->id};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        bytes_free(all[i]);
}
