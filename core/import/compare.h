/* Telling whether two entries, in any dialects, would start or reach the same server. */
#pragma once

#include "core/resolve/resolve.h"

/*
 * A copy of the result with the profile's secrets, but with markers in place of the environment and
 * the workspace. Two entries that agree in it therefore agree in every shell and folder.
 */
struct result comparison_context(const struct result *result);

/*
 * What the entry resolves to in such a context, without time-outs and its client's own keys. Equal
 * servers have equal text. It holds secrets. NULL if the entry does not resolve.
 */
const char *server_identity(const struct result *comparison, const struct entry *entry);
