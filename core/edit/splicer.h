/* What the splices of all formats are made with. Every address is in the file's `plain`. */
#pragma once

#include "core/edit/draft.h"
#include "core/edit/saved.h"
#include "core/parse/document.h"

struct splicer {
    const struct saved_file *file;
    enum document_format format;
    splice_list splices; /* in any order */
};

struct text splicer_text_from(const struct splicer *splicer, const char *address);

/* The last such character before the address, or NULL. */
const char *splicer_last_before(const struct splicer *splicer, const char *address, char character);

/* The blanks before the address, or NULL if other text stands before it on its line. */
const char *splicer_indent_at(const struct splicer *splicer, const char *address);

/* The comma that follows the address after any blanks and comments, or NULL. */
const char *splicer_comma_after(const struct splicer *splicer, const char *address);

void splicer_insert(struct splicer *splicer, const char *address, const char *text);

/* Adds whole lines below the one that has the address. They need no line end after the last. */
void splicer_insert_below(struct splicer *splicer, const char *address, const char *lines);

void splicer_cut(struct splicer *splicer, struct text part);

/* Replaces a member's span, but leaves the comments in it that the file is to keep. */
void splicer_replace(struct splicer *splicer, const struct node *container,
                     const struct member *member, const char *text);

/* The splices in the order of the text, with those that overlap joined. */
splice_list splicer_finish(const struct splicer *splicer);
