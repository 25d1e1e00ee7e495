/* Naming the secrets that an import takes out of entries. Two values never share a name. */
#pragma once

#include "core/resolve/inputs.h"
#include "core/config/entry.h"
#include "core/config/masking.h"
#include "core/secrets/declaration.h"

struct extracted_secret {
    const char *name;
    struct text value;    /* no data if `file` is set */
    const char *variable; /* instead, that of the shell which it stands for */
    const char *file;     /* the path of a ${file:} reference, or NULL */
    bool is_new;          /* false if the profile has this value under this name */
};

/* The secrets of one import. Set the members before `secrets`, and zero the rest. */
struct secret_extractor {
    const struct inputs *inputs; /* those of the profile */
    struct table shadowed;       /* as in shadowing.h */
    VECTOR(struct extracted_secret) secrets;

    struct table reserved;      /* names that some entry refers to, or that were given out */
    struct table name_of_value; /* for each of `secrets` */
    struct table name_of_file;
    struct table name_of_variable;
    struct table sizes_by_start; /* the first bytes of values -> the sizes of those values */
    struct table last_number;    /* a name -> the last N of NAME_N that was tried */
    struct table stored_names;   /* a value of the profile's -> the names that have it */
};

/* Where in an entry a secret stood. Its name is made from that. */
struct secret_site {
    struct text server;
    const struct place *place;
    const char *part; /* such as "PASSWORD", if the secret is only a part of the string */
};

/* What to call a secret that is only this part of its string; NULL if it is the whole. */
const char *secret_part_name(struct text string, struct text part);

/* One for a conversion whose secrets are not stored. It knows no profile. */
struct secret_extractor *extractor_for_trial(void);

/* Keeps new secrets away from the names that the entry uses already. */
void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry);

/* Both give the name for a reference to the secret. */
const char *extract_value(struct secret_extractor *extractor, struct secret_site site,
                          struct text value);
const char *extract_file(struct secret_extractor *extractor, struct secret_site site,
                         const char *path);

/* The same for a secret that has no value yet. */
const char *extractor_new_name(struct secret_extractor *extractor, struct secret_site site);

/* The name by which mcpconf.yaml reaches this variable of the shell: its own, unless it is
 * shadowed. */
struct text extract_variable(struct secret_extractor *extractor, struct text variable);

/*
 * For a secret of a server that the profile has already: whether it is stored under any name, or
 * was stored as `earlier_name`, which may be NULL. If so it counts as extracted, and is not new.
 */
bool extractor_finds_stored(struct secret_extractor *extractor, struct text value,
                            const char *earlier_name);

/* NULL if the value has not been extracted. */
const char *extractor_name_of(const struct secret_extractor *extractor, struct text value);

/* Hides each value that was extracted elsewhere, where its key or its shape gave it away. */
void extractor_hide_known(const struct secret_extractor *extractor, struct marked_text *marked);

/* What the profile has under this name. It has no data if there is none, or it was not fetched. */
struct text stored_value(const struct inputs *inputs, struct text name);

/* Whether the secret is declared as env://VARIABLE. */
bool secret_reads_variable(const struct secret *secret, struct text variable);
