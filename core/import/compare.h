/* Telling whether two entries, in any dialects, would start or reach the same server. */
#pragma once

#include "core/resolve/resolve.h"

/*
 * Inputs to compare under: the profile's secrets, but no environment and no real workspace. So two
 * entries that agree under them agree everywhere.
 */
struct result comparison_context(const struct result *result);

/* What the entry resolves to, but for its time-outs and own keys. NULL if it does not resolve. */
json_t *server_identity(const struct result *comparison, const struct entry *entry);
