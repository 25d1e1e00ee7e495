/*
 * Masks what is probably a secret in text that a source holds literally. Such text has no origin
 * to go by, so its place and its shape decide.
 */
#pragma once

#include "core/config/secret_name.h"
#include "core/parse/node.h"

/* Literal text mixed with parts that are shown as they are. A zeroed one is empty. */
struct marked_text {
    struct buffer bytes;
    struct buffer states; /* one for each byte */
};

enum exposure { EXPOSURE_UNDECIDED, EXPOSURE_SHOWN, EXPOSURE_HIDDEN };

void marked_text_add(struct marked_text *marked, struct text text, enum exposure exposure);

/*
 * Hides what is likely a secret in the undecided text. Judged widely, that is every header and
 * query value. Judged narrowly, such a value counts only by its name or its shape.
 */
void literals_mark_secrets(struct marked_text *marked, const struct place *place,
                           enum suspicion suspicion);

/* The whole, with <redacted> for each hidden run. */
struct text marked_text_shown(const struct marked_text *marked);

/* Adds those runs themselves. */
void marked_text_add_hidden_runs(const struct marked_text *marked, string_list *runs);

/* Marks and shows, judging widely. */
struct text literals_mask(struct marked_text *marked, const struct place *place);

/* Text that stands in for a secret is one. The name is empty for text outside any default. */
enum exposure exposure_in_default_of(struct text name);

bool place_suggests_secret(const struct place *place);
