/* What the history of imports says of the found entries, so that the user's later edits hold. */
#pragma once

#include "core/link/planned.h"

struct recall {
    struct import_plan *plan;
    struct table present; /* the digests of the found entries */
};

struct recall recall_begin(struct import_plan *plan, const found_list *found);

/*
 * Sets the entry's `record`, and gives the server that it became, however that has been edited
 * since. NULL if it is new, or that server is gone.
 */
struct planned_server *recall_server(const struct recall *recall, struct imported_entry *imported);

/* For an entry that no server equals: why it does not become a new one, or NULL. */
const char *recall_why_not_again(const struct recall *recall,
                                 const struct imported_entry *imported);

/* The name that an earlier import gave to this one of its literal secrets, or NULL. */
const char *recall_secret_name(const struct imported_entry *imported, size_t index);

/* Adds the entry to the plan's history. */
void recall_remember(const struct recall *recall, const struct imported_entry *imported);
