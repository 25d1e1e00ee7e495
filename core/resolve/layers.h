/*
 * The second stage of resolving: it lays the sources' entries over each other by name, and checks
 * the types of what remains.
 */
#pragma once

#include "core/clients/dialect.h"

enum shape {
    SHAPE_WHOLE,
    SHAPE_CHANGE, /* The entry changes another, and needs no command or url. */
};

/*
 * Gives the entry with the types that mcp.json has. If it must be left out, this fills in the fault
 * and returns false.
 */
bool shape_normalise(const struct node *entry, enum shape shape, const struct node **shaped,
                     struct fault *fault);

/* Gives one entry for each name, with its changes, in the order in which the names first appear. */
entry_list entries_collect(const source_list *sources, const struct workspace *workspace,
                           struct files *files, struct findings *findings);

/* The entry or change whose "enabled" or "disabled" decides, or NULL if none has either. */
const struct entry *entry_deciding_switch(const struct entry *entry);

/* Gives one source's entries alone. Any of them may be a change to a server that is not known. */
entry_list entries_of_source(const struct source *source, const char *workspace,
                             struct files *files);

/* The next two are in entry_search.c. */

bool looks_like_entry(const struct node *node);

/*
 * Tells whose config a source is, and fills in the reader's dialect and entries. The caller has set
 * its other members. Servers that the source has in a place that is not read are reported.
 */
void find_entries(struct source_reader *reader);

/*
 * This is in entry_check.c. It warns of slips in the layer's keys and values. If one must leave the
 * server out, it fills in the fault and returns false.
 */
bool entry_check(const struct entry *layer, struct findings *findings, struct fault *fault);
