/* What a reference is worth for one server, and where that came from. */
#pragma once

#include "core/servers/servers.h"

enum origin {
    ORIGIN_UNSET,
    ORIGIN_DEFAULT, /* the text after :- */
    ORIGIN_HOME,
    ORIGIN_WORKSPACE,
    ORIGIN_SEPARATOR,
    ORIGIN_SESSION,
    ORIGIN_FILE,
    ORIGIN_ENVIRONMENT,
    ORIGIN_NOT_UTF8, /* set, but JSON cannot carry it */
};

struct binding {
    enum origin origin;
    struct text name; /* the one that was found, or looked for last */
    struct text value;
    struct position at; /* for a value from a file */
};

struct scope {
    const struct request *request;
    const struct inputs *inputs;
    const struct server *server;
};

struct binding binding_of(const struct scope *scope, const struct token *reference);

bool origin_is_secret(enum origin origin);
bool origin_has_value(enum origin origin);
const char *origin_name(enum origin origin);

/* Calls visit() with each name that has a value in this scope, until it returns true. */
bool scope_find_name(const struct scope *scope, bool (*visit)(struct text name, void *context),
                     void *context);
