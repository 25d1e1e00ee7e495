/* The `servers` and `hosts` of a name under `secrets`, which say who may be given its value. */
#pragma once

#include "core/base/url.h"
#include "core/config/own_file.h"

struct binding {
    const char *name;
    struct position at;
    string_list servers;
    string_list hosts; /* patterns for url_host_matches() */
};

/* A server, as far as a binding asks about it. */
struct recipient {
    const struct text *name; /* NULL unless the entry is the user's own */
    const struct url *url;   /* NULL unless all that it is given goes there */
};

/* Whether a name's declaration has a binding. */
bool binding_is_in(const struct node *declaration);

/* Whatever cannot be understood is a finding, and allows nobody. */
struct binding binding_read(const char *path, const struct member *declaration,
                            struct findings *findings);

bool binding_allows(const struct binding *binding, const struct recipient *recipient);

/* Like "your server github and the host api.github.com". */
const char *binding_label(const struct binding *binding);
