/* Findings about servers that a source seems to have, but in a place that is not read. */
#pragma once

#include "core/clients/dialect.h"

bool looks_like_entry(const struct node *node);

/* For a second list in a place that would have been read, were it not for the first. */
void misplaced_report_second(const struct source_reader *reader, const char *place,
                             const struct node *servers, const char *first_place);

/* For all other places, and for a source with no entries. `read` is its list, or NULL. */
void misplaced_report(const struct source_reader *reader, const struct node *read);
