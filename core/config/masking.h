/*
 * Masks secrets in text that has no origins to go by: what a source spells out, and what another
 * program says. The first is judged by its place and its shape. In the second, the values that we
 * know are searched for too.
 */
#pragma once

#include "core/config/secret_guess.h"
#include "core/parse/node.h"

/*
 * Text with a decision for each byte: shown, hidden, or not decided yet. The values of references
 * come in decided, and the scan for secrets decides the rest. A zeroed one is empty.
 */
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

/* Gives the text, with <redacted> in the place of each hidden run. */
struct text marked_text_shown(const struct marked_text *marked);

/* Hides whatever may be a secret by the wide guess, and gives the text to show. */
struct text literals_mask(struct marked_text *marked, const struct place *place);

/* In ${API_TOKEN:-abc}, the default abc is a secret too. The name is empty outside any default. */
enum exposure exposure_in_default_of(struct text name);

bool place_suggests_secret(const struct place *place);

/* The secrets to search for in another program's output. A zeroed one knows none. */
struct redactor {
    struct table values;
};

void redactor_add(struct redactor *redactor, struct text value);

/* Adds each hidden run of the text. */
void redactor_add_hidden(struct redactor *redactor, struct marked_text marked);

/* Whether any known value is in the text. */
bool redactor_finds(const struct redactor *redactor, struct text text);

/* The end of the text on one short line, with known values and likely secrets masked. */
const char *redacted_tail(const struct redactor *redactor, struct text said);
