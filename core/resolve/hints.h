/* Near misses: what resolves without an error, but probably not as meant. */
#pragma once

#include "core/resolve/lookup.h"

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
                           const struct token *reference, const struct lookup *lookup);

/* A warning about the site, to be added only if hint_is_new() for its kind and name. */
struct finding hint_at(const struct site *site, const char *code, const char *message,
                       const char *cure);
bool hint_is_new(struct hints *hints, const struct site *site, const char *kind, struct text name);

/* The same, for a warning that fails `explain --strict`. Adds it if it is new. */
void hint_strictly(struct hints *hints, const struct site *site, struct text name,
                   struct finding finding);

/* Whether the string starts with a ~ that its client, or we, take for the home. */
bool site_starts_at_home(const struct site *site);

/* Where to mend a value: its file and line, or "the environment". */
const char *lookup_location(const struct lookup *lookup);

/* A bridge such as mcp-remote expands a name itself, if its own environment has that. */
bool site_leaves_to_server(const struct site *site, struct text name);
