/* Turning literal secrets into references. Two different values never share a name. */
#pragma once

#include "core/input/inputs.h"
#include "core/model/entry.h"

struct extracted_secret {
    const char *name;
    struct text value;   /* or else: */
    const char *file;    /* the path, for a file reference */
    bool is_placeholder; /* as a README has, so it is not stored */
    bool is_new;         /* it is still to be stored */
};

/* Given its inputs, a zeroed one serves one import. */
struct secret_extractor {
    const struct inputs *inputs;
    bool expects_placeholders;
    struct table reserved; /* names that some entry refers to */
    VECTOR(struct extracted_secret) secrets;
};

/* Keeps new secrets away from the names that the entry uses already. */
void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry);

/* Both give the name to refer to. The place suggests one. */
const char *extract_value(struct secret_extractor *extractor, struct text server,
                          const struct place *place, struct text value);
const char *extract_file(struct secret_extractor *extractor, struct text server,
                         const struct place *place, const char *path);
