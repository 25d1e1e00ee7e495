/* Telling whether two entries, in any dialects, would start or reach the same server. */
#pragma once

#include "core/resolve/resolve.h"

/*
 * Inputs to compare under: the profile's secrets, but no environment and no real workspace. So two
 * entries that agree under them agree everywhere.
 */
struct result likeness_probe(const struct result *result);

/* What the entry resolves to, but for its time-outs and own keys. NULL if it does not resolve. */
json_t *likeness_of(const struct result *probe, const struct entry *entry);
