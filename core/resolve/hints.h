/* Near misses: what resolves without an error, but probably not as meant. */
#pragma once

#include "core/resolve/binding.h"

/* A zeroed one, given its findings, serves one render. */
struct hints {
    struct findings *findings;
    size_t names_compared; /* bounds the search for typos */
    struct table given;    /* so that each is given once for a server */
};

/* A string in a server's entry. */
struct site {
    const struct scope *scope;
    const struct table *own_env; /* the names that the server's env and envFile define */
    const struct node *string;
    const struct place *place;
};

void hints_check_reference(struct hints *hints, const struct site *site,
                           const struct token *reference, const struct binding *binding);

/* For text that is not a reference but looks like an attempt at one. */
void hints_check_text(struct hints *hints, const struct site *site);
