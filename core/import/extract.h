/* Naming the secrets that an import takes out of entries. Two values never share a name. */
#pragma once

#include "core/input/inputs.h"
#include "core/model/entry.h"

struct extracted_secret {
    const char *name;
    struct text value;   /* no data if `file` is set */
    const char *file;    /* the path of a ${file:} reference, or NULL */
    bool is_placeholder; /* such as <YOUR_TOKEN> in a README; it is not stored */
    bool is_new;         /* false if the profile has this value under this name */
};

/* The secrets of one import. Set `inputs` to those of the profile, and zero the rest. */
struct secret_extractor {
    const struct inputs *inputs;
    bool expects_placeholders;
    struct table reserved; /* names that some entry refers to */
    VECTOR(struct extracted_secret) secrets;
};

/* Keeps new secrets away from the names that the entry uses already. */
void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry);

/* Both give the name for a reference to the secret, made from its place and its server's name. */
const char *extract_value(struct secret_extractor *extractor, struct text server,
                          const struct place *place, struct text value);
const char *extract_file(struct secret_extractor *extractor, struct text server,
                         const struct place *place, const char *path);
