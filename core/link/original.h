/*
 * The keys that gave way in a client's entry, for its record. Each string is a template, as in
 * template.h. So is a number that was a secret, after the prefix $#.
 */
#pragma once

#include "core/link/linked_file.h"

/* The secrets of one pass over a file. Set the first two members, and zero the rest. */
struct originals {
    const struct inputs *inputs; /* of the profile that has the secrets */
    struct table values;         /* name -> struct text, for those that a manager has just got */

    struct table names; /* a value -> its name, for all of `values` */
    struct secret_finder in_file;
    bool has_unfit_bytes; /* The bytes that gave way cannot be stored without a secret. */
};

/*
 * These keys of the entry at the path, which stands for the definition. NULL if they hold a secret
 * that the profile does not have.
 */
json_t *original_of(struct originals *originals, struct client_config *config,
                    const char *const *path, const struct definition *definition, json_t *keys);

/* NULL unless the finder may be used for the pass's patches. */
const struct secret_finder *originals_finder(const struct originals *originals);

/* The keys again. NULL if the profile lacks one of the secrets. */
json_t *original_filled(json_t *original, const struct inputs *inputs);
