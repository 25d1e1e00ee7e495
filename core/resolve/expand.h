/* From an entry's nodes to values, in a single pass: what is put in is never searched again. */
#pragma once

#include "core/resolve/hints.h"
#include "core/resolve/identity.h"

/* Given its hints, a zeroed one serves one render. */
struct expander {
    struct hints hints;
    secret_list unfetched; /* those that the server at hand needs */
    demand_list demands;   /* likewise */
    struct demand
        first_demands[8];  /* Every entry reuses this room. A vector grows from a power of 2. */
    struct table demanded; /* Past the first few, each is listed once. */
    size_t listed_uses;
    size_t unlisted_uses;
    size_t output_bytes;
    int error;           /* -EFBIG, or -E2BIG if defaults nest too deep; it stops all work */
    unsigned error_line; /* of the string at hand */
};

/* Adds each reference to the server's uses, and gives hints. */
struct value expand_entry(struct expander *expander, const struct scope *scope,
                          const struct table *own_env, struct server *server);

/* For one of the entry's strings that is needed before the rest. It records nothing. */
struct value expand_quietly(struct expander *expander, const struct scope *scope, const char *key);

/* Counts bytes against the limit of a generated file, and returns the expander's `error`. */
int expander_spend(struct expander *expander, size_t bytes);

/* The only way to add to `demands`. */
void expander_add_demand(struct expander *expander, struct demand demand);
