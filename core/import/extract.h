/* Turning literal secrets into references. Two different values never share a name. */
#pragma once

#include "core/input/inputs.h"
#include "core/model/entry.h"

struct lifted {
    const char *name;
    struct text value;   /* or else: */
    const char *file;    /* the path, for a file reference */
    bool is_placeholder; /* as a README has, so it is not stored */
    bool is_new;         /* it is still to be stored */
};

/* Given its inputs, a zeroed one serves one import. */
struct lifter {
    const struct inputs *inputs;
    bool expects_placeholders;
    struct table reserved; /* names that some entry refers to */
    VECTOR(struct lifted) secrets;
};

/* Keeps new secrets away from the names that the entry uses already. */
void lifter_reserve_names(struct lifter *lifter, const struct entry *entry);

/* Both give the name to refer to. The place suggests one. */
const char *lift_value(struct lifter *lifter, struct text server, const struct place *place,
                       struct text value);
const char *lift_file(struct lifter *lifter, struct text server, const struct place *place,
                      const char *path);
