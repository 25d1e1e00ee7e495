/* Naming the secrets that an import takes out of entries. Two values never share a name. */
#pragma once

#include "core/resolve/resolve.h"
#include "core/secrets/declaration.h"

/* Secret values to look for in text. A zeroed one has none. */
struct secret_finder {
    struct table by_text;        /* a value -> what stands for it */
    struct table sizes_by_start; /* the first bytes of values -> the sizes of those values */
};

/* A value that the finder has already keeps what stands for it. One of a single byte is ignored. */
void finder_add(struct secret_finder *finder, struct text value, const char *stand_in);

/* The longest of the values that the text starts with. It is empty if there is none. */
struct text finder_match(const struct secret_finder *finder, struct text text);

struct extracted_secret {
    const char *name;
    struct text value; /* It has no data if the secret is only linked to a variable or a file. */
    const struct manager *manager; /* env_manager or file_manager, for such a link */
    const char *address;           /* the variable's name, or the file's absolute path */
    bool is_new;                   /* false if the profile has this value under this name */
};

static inline bool secret_is_to_store(const struct extracted_secret *secret)
{
    return secret->is_new && secret->value.data;
}

/* The secrets of one import. Set `inputs`, and zero the rest. */
struct secret_extractor {
    const struct inputs *inputs; /* those of the profile */
    VECTOR(struct extracted_secret) secrets;

    struct table reserved;      /* names that some entry refers to, or that were given out */
    struct table optional;      /* those of them that a client has made empty if they were unset */
    struct table shadowed;      /* those of them that extractor_shadow() has found */
    struct table name_of_value; /* for each of `secrets` */
    struct table name_of_address; /* the same for those that have no value */
    struct secret_finder known;   /* the values that are unlikely to occur by chance */
    struct table last_number;     /* a name -> the last N of NAME_N that was tried */
    struct table stored_names;    /* a value of the profile's -> the names that have it */
};

/* Where in an entry a secret stood. Its name is made from that. */
struct secret_site {
    struct text server;
    const struct place *place;
    const char *part; /* such as "PASSWORD", if the secret is only a part of the string */
};

/* What to call a secret that is only this part of its string; NULL if it is the whole. */
const char *secret_part_name(struct text string, struct text part);

/* An extractor for a conversion whose secrets are not stored. It knows no profile. */
struct secret_extractor *extractor_for_trial(void);

/*
 * Notes the names that the entry refers to, so that no new secret takes one and answers in its
 * place.
 */
void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry);

/*
 * Notes which of the entry's references are to be empty if they are unset, as in its client. A
 * token that this shell has stays required: given an empty one, a server might look for some other
 * account by itself.
 */
void extractor_note_optional(struct secret_extractor *extractor, const struct entry *entry,
                             const struct environment *shell);

/* Both add a secret, unless they have it already, and give its name. */
const char *extract_value(struct secret_extractor *extractor, struct secret_site site,
                          struct text value);
const char *extract_file(struct secret_extractor *extractor, struct secret_site site,
                         const char *path);

/* The same for a secret that has no value yet. */
const char *extractor_new_name(struct secret_extractor *extractor, struct secret_site site);

/*
 * The name by which mcpconf.yaml reaches this variable of the shell: its own, unless it is
 * shadowed.
 */
struct text extract_variable(struct secret_extractor *extractor, struct text variable);

/*
 * For a literal secret in an entry whose server the profile has already: whether the profile stores
 * that value, or still has the name that an earlier import gave it (`earlier_name`, which may be
 * NULL). If so the value counts as extracted, and is not stored again.
 */
bool extractor_finds_stored(struct secret_extractor *extractor, struct text value,
                            const char *earlier_name);

/* Whether the file has any of the table's keys in it, or is too large to tell. */
bool file_may_hold(const char *path, const struct table *name_of_value);

/* What the profile has under this name. It has no data if there is none, or it was not fetched. */
struct text stored_value(const struct inputs *inputs, struct text name);

/* Whether it has anything under this name, fetched or not. */
bool has_stored(const struct inputs *inputs, struct text name);

/*
 * To a client, ${NAME} is the shell's variable. In mcpconf.yaml a stored NAME comes first, so the
 * same words there could give a server another identity. This notes each reserved name whose stored
 * value is not the shell's as "shadowed", and gives the inputs as a client sees them: with nothing
 * stored under those names.
 */
struct inputs extractor_shadow(struct secret_extractor *extractor, const struct result *result);
