/* Where a piece of a value came from, which decides whether it may be shown. */
#pragma once

#include <stdbool.h>

enum origin {
    ORIGIN_UNSET,
    ORIGIN_TEXT,    /* the source has it literally */
    ORIGIN_DEFAULT, /* the text after :- stands in */
    ORIGIN_HOME,
    ORIGIN_WORKSPACE,
    ORIGIN_SOURCE, /* the folder of the source's plugin or extension */
    ORIGIN_SEPARATOR,
    ORIGIN_SESSION,
    ORIGIN_FILE,
    ORIGIN_ENVIRONMENT,
    ORIGIN_MANAGER,
    ORIGIN_UNFETCHED, /* a manager has it, but has not been asked, or has failed */
    ORIGIN_NOT_UTF8,  /* set, but JSON cannot carry it */
    ORIGIN_EDITOR,    /* only an editor could answer it */
    ORIGIN_COUNT,
};

/* True unless the origin is known to be harmless. */
bool origin_is_secret(enum origin origin);

/* False where the reference stays as written, or its default stands in. */
bool origin_has_value(enum origin origin);

const char *origin_name(enum origin origin);
