/* One run of `doctor`. A cure that is a single command ends in "run: COMMAND". */
#pragma once

#include "cli/places.h"
#include "core/resolve/resolve.h"

struct checkup {
    const struct invocation *invocation;
    struct state state;
    struct result *result;  /* for the current folder, with no secret fetched */
    struct table to_import; /* the paths of the files whose tokens an import would take out */
    unsigned problems;
};

/* Prints the fault, if there is one, and else `if_well`, which may be NULL. */
void checkup_report(struct checkup *checkup, struct fault fault, const char *if_well);

void checkup_problem(struct checkup *checkup, const char *cause, const char *cure);

/* For what depends on this shell's variables, where a client may have others. It goes to stderr. */
void checkup_warning(const char *cause, const char *cure);

/* For what may well be meant. Like a warning, it does not make `doctor` fail. */
#define checkup_note(...) say("note     %s", format(__VA_ARGS__))
