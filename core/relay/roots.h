/* Asking a client which folders it works in: its roots. */
#pragma once

#include "core/http/bytes.h"
#include "core/relay/message.h"

/* A zeroed one knows of no folder. */
struct roots {
    struct bytes folders; /* each ends in NUL */
    unsigned questions;
    double deadline; /* for the answer; 0 if none is awaited */
};

/* Whether an `initialize`, or a request of the stateless protocol, says that it has roots. */
bool roots_are_offered(const struct message *request);

/* Makes the request, which outdates any earlier one. */
struct message roots_ask(struct roots *roots);

/* Whether this answers any such request, so that no server must get it. */
bool roots_is_answer(const struct message *message);

/* Both return whether the folders have changed. An error, like silence, means that there are none.
 */
bool roots_take_answer(struct roots *roots, const struct message *answer);
bool roots_give_up(struct roots *roots);

/* The absolute paths of the roots that are local, in the client's order. */
string_list roots_folders(const struct roots *roots);
