/*
 * To a client, ${NAME} is the shell's variable. In mcpconf.yaml a stored NAME comes first, so the
 * same words there could give a server another identity. Such a name is "shadowed".
 */
#pragma once

#include "core/resolve/resolve.h"
#include "core/state/import_history.h"

/*
 * Those of the names whose stored value is not the shell's. Where the shell has none, a value that
 * the user stored is their answer to the reference, and one that an import stored is not.
 */
struct table shadowed_among(const struct table *names, const struct result *result,
                            const struct import_history *history);

/* The context as a client sees it: with nothing stored under these names. */
struct result context_without(const struct result *context, const struct table *names);
