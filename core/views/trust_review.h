/* What a project file would do, for a person who is about to trust it. Nothing is resolved. */
#pragma once

#include "core/config/entry.h"

/*
 * What to keep of a review, to tell later what has changed: names, digests, and the masked lines
 * that say what runs and which URL is called.
 */
json_t *review_fingerprint(const entry_list *servers);

/* The review with a + before all that is new since that fingerprint, and a - for what is gone. */
struct text review_changes(const entry_list *servers, json_t *fingerprint);
