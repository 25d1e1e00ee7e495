/* Tells whose config a source is, and finds its entries. */
#pragma once

#include "core/clients/dialect.h"

/* Fills in the dialect and the entries of a reading that has all else. */
void find_entries(struct source_reader *reader);
