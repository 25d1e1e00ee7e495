/*
 * A template is text with the names of secrets in place of their values, so that it can be kept in
 * a record. It has ${NAME} for a value as it is, ${NAME|SPELLING} for one with a format's escapes,
 * and $$ for a dollar sign. In an entry's keys each string is a template, and so is a number that
 * was a secret, after the prefix $#.
 */
#pragma once

#include "core/edit/document_edit.h"
#include "core/link/definition.h"
#include "core/link/extract.h"

/* Makes a template of the text, with a reference for each of the finder's values. */
struct text template_of(const struct secret_finder *finder, struct text text);

/* For keys that hold no secret. */
json_t *template_of_plain(json_t *keys);

/* The secrets of one import, while it edits one file. Zero the last member at first. */
struct imported_secrets {
    const struct inputs *inputs;   /* of the profile that has them */
    const json_t *values;          /* by their names, as the import has found them */
    bool has_plain_line_ends;      /* The file's are "\n". */
    struct secret_finder *in_file; /* It gets each value in every spelling that a template knows. */
    bool is_file_unfit;            /* The file spells one in a way that `in_file` would miss. */
};

/*
 * The template of a client's entry, which has become the server of that definition. A secret that
 * the definition does not refer to stays in it as text, so the caller must check the result.
 */
json_t *template_of_entry(struct imported_secrets *secrets, const struct definition *definition,
                          const struct node *entry);

/*
 * Adds that template's secrets to `in_file`. This is a separate call so that the caller can first
 * rewind the arena, which template_of_entry() fills.
 */
void template_note_secrets(struct imported_secrets *secrets, json_t *keys,
                           const struct node *entry);

/* Where a template gets its values. */
struct template_values {
    const struct inputs *inputs; /* a profile's secrets, or NULL for none */
    const char *reference;       /* the printf() pattern for a secret that it lacks, or NULL */
};

/*
 * If a secret has no value and there is no pattern, the first gives no data and the second NULL.
 * The second takes NULL too.
 */
struct text template_filled(struct text template, struct template_values values);
json_t *template_keys_filled(json_t *keys, struct template_values values);

/* The names of the secrets in every string of the keys. Takes NULL. */
string_list template_names(json_t *keys);

/* layout.c keeps the text that our edits have replaced, as templates in patches. */

/*
 * The patches that undo the file's last pass. Each counts from the nearest of these entries, or of
 * their containers, so that it outlives changes elsewhere. NULL if they would hold a token.
 */
json_t *layout_patches(struct saved_file *file, const key_path_list *entries,
                       const struct secret_finder *finder);

/* Applies those whose text is still there, unless that would leave a key in the file twice. */
void layout_restore(struct saved_file *file, const json_t *patches, struct template_values values);
