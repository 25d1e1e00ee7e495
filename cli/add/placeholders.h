/* Finding the text that a README leaves for its reader to replace. Each finding is a guess. */
#pragma once

#include "core/config/entry.h"

enum placeholder_kind {
    PLACEHOLDER_SETTING,  /* <your-host>, /path/to/folder */
    PLACEHOLDER_SECRET,   /* <YOUR_TOKEN>, ghp_xxxx, sk-... */
    PLACEHOLDER_BLANK,    /* "" under a secret's name, which may also be meant */
    PLACEHOLDER_VARIABLE, /* $NAME or ${input:name}, which only a shell or an editor would expand */
};

struct placeholder {
    enum placeholder_kind kind;
    struct text text;   /* for a variable, its name */
    struct text string; /* the whole value that it is in */
    const struct place *place;
};

/* Returns the text to put there, in which references count, or NULL to leave it. */
typedef const char *placeholder_filler(void *context, const struct placeholder *placeholder);

/* A copy of a well-formed entry's node, with its placeholders filled. */
const struct node *placeholders_fill(const struct entry *entry, placeholder_filler *fill,
                                     void *context);
