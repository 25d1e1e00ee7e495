/* An entry's text as it is written, fit to show: references stay, and likely secrets are masked. */
#pragma once

#include "core/clients/dialect.h"

struct text written_masked(const struct entry *entry, struct text text, const struct place *place);

/* The host that its secrets are sent to, references and all; NULL for a local server. */
const char *written_host(const struct entry *entry);
