#include "core/config/origin.h"

static const struct {
    const char *name;
    bool is_shown;
    bool lacks_value;
} origins[ORIGIN_COUNT] = {
    [ORIGIN_UNSET] = {"unset", .is_shown = true, .lacks_value = true},
    [ORIGIN_TEXT] = {"text", .is_shown = true},
    [ORIGIN_DEFAULT] = {"default", .is_shown = true, .lacks_value = true},
    [ORIGIN_HOME] = {"home", .is_shown = true},
    [ORIGIN_WORKSPACE] = {"workspace", .is_shown = true},
    [ORIGIN_SOURCE] = {"source", .is_shown = true},
    [ORIGIN_SEPARATOR] = {"separator", .is_shown = true},
    [ORIGIN_SESSION] = {"session", .is_shown = true},
    [ORIGIN_FILE] = {"file"},
    [ORIGIN_ENVIRONMENT] = {"environment"},
    [ORIGIN_MANAGER] = {"manager"},
    [ORIGIN_UNFETCHED] = {"manager"},
    [ORIGIN_NOT_UTF8] = {"not-utf8", .is_shown = true, .lacks_value = true},
    [ORIGIN_EDITOR] = {"editor", .is_shown = true, .lacks_value = true},
};

bool origin_is_secret(enum origin origin)
{
    return !origins[origin].is_shown;
}

bool origin_has_value(enum origin origin)
{
    return !origins[origin].lacks_value;
}

const char *origin_name(enum origin origin)
{
    return origins[origin].name;
}
