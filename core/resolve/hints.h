/* Warnings about what resolves without an error, but probably not as the user meant. */
#pragma once

#include "core/resolve/lookup.h"

/* The state of one render's hints. It starts zeroed. */
struct hints {
    size_t names_compared; /* This bounds the search for typos. */
    struct table given;    /* Each hint is given once for a server. */
};

/* A string in a server's entry, with all that a hint needs to know about it. */
struct site {
    const struct scope *scope;
    const struct table *own_env; /* the names that the server's env and envFile define */
    const struct node *string;
    const struct place *place;
    struct hints *hints;
};

/* Warns of a name that is unset, and of a value that is blank, padded or a manager's address. */
void hints_check_reference(const struct site *site, const struct token *reference,
                           const struct lookup *lookup);

/* Warns of plain text that looks like an attempt at something else, such as $NAME or ~/path. */
void hints_check_text(const struct site *site);

/* Whether the string starts with a ~ that stands for the user's home. */
bool site_starts_at_home(const struct site *site);

/* A proxy such as mcp-remote expands a name itself, if the entry puts that in its environment. */
bool site_leaves_to_server(const struct site *site, struct text name);
