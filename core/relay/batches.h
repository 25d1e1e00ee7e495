/* A client's batches (protocol 2025-03-26). Their requests go on singly, and get one joint answer.
 */
#pragma once

#include <sys/queue.h>

#include "core/relay/framing.h"
#include "core/relay/message.h"

/* A zeroed one is empty. */
struct batches {
    LIST_HEAD(, batch) list;
};

/* Notes the requests in an array's span. */
void batches_open(struct batches *batches, struct text array);

/*
 * Keeps the answer to a request of some batch, or an empty one if that was cancelled. A batch that
 * is then whole goes to the writer. False if no batch waits for this id.
 */
bool batches_take(struct batches *batches, struct text id, struct text answer,
                  struct line_writer *writer);

void batches_free(struct batches *batches);
