#include "core/relay/batches.h"

#include <stdlib.h>

struct batch {
    LIST_ENTRY(batch) link;
    struct bytes awaited; /* ids, each between two newlines */
    struct bytes answers; /* an array without its end */
};

static void add(struct bytes *bytes, const char *separator, struct text text)
{
    bytes_append(bytes, text_of(separator));
    bytes_append(bytes, text);
}

static void free_batch(struct batch *batch)
{
    bytes_free(&batch->awaited);
    bytes_free(&batch->answers);
    free(batch);
}

void batches_open(struct batches *batches, struct text array)
{
    struct buffer awaited = {0};
    struct message message;
    FOR_EACH_SPAN(element, array)
        if (message_read(element.value, &message) && message_is_request(&message))
            buffer_add_string(&awaited, format("\n%s\n", text_string(message.id)));
    if (awaited.size == 0)
        return;
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        arena_exhausted();
    LIST_INSERT_HEAD(&batches->list, batch, link);
    bytes_set(&batch->awaited, buffer_text(&awaited));
}

static bool strike_off(struct batch *batch, struct text id)
{
    const char *entry = format("\n%s\n", text_string(id));
    char *found = strstr(batch->awaited.data, entry);
    if (!found)
        return false;
    memmove(found, found + strlen(entry), strlen(found + strlen(entry)) + 1);
    batch->awaited.size -= strlen(entry);
    return true;
}

bool batches_take(struct batches *batches, struct text id, struct text answer,
                  struct line_writer *writer)
{
    struct batch *batch = id.size > 0 ? LIST_FIRST(&batches->list) : NULL;
    while (batch && !strike_off(batch, id))
        batch = LIST_NEXT(batch, link);
    if (!batch)
        return false;
    if (answer.size > 0)
        add(&batch->answers, batch->answers.size > 0 ? "," : "[", answer);
    if (batch->awaited.size > 0)
        return true;
    if (batch->answers.size > 0) {
        add(&batch->answers, "]", text_of(""));
        line_writer_add(writer, bytes_text(&batch->answers));
    }
    LIST_REMOVE(batch, link);
    free_batch(batch);
    return true;
}

void batches_free(struct batches *batches)
{
    for (struct batch *next, *batch = LIST_FIRST(&batches->list); batch; batch = next) {
        next = LIST_NEXT(batch, link);
        free_batch(batch);
    }
    LIST_INIT(&batches->list);
}
