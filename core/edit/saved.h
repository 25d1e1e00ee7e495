/* A user's file while it is edited in memory. It keeps the bytes that its editor saved. */
#pragma once

#include "core/parse/decode.h"
#include "core/parse/node.h"

/* Where a splice has left its text in `plain`, and the bytes that stood there before. */
struct made_splice {
    size_t start, size;
    struct text former;
};

struct saved_file {
    const char *path;
    struct text original; /* as it is on disk; no data if there is no such file */
    struct text bytes;    /* with the edits up to the last saved_flush() */
    struct text plain;    /* `bytes` after decode(); the spans of nodes point into this */
    struct fault fault;   /* the first failure, after which edits and writes do nothing */
    VECTOR(struct made_splice) made; /* by the last pass, in the order of the text */

    /* If given, this says which comments stay when the member that holds them goes. */
    bool (*keeps_comment)(struct text comment);

    const struct outline *outline; /* if given, set before the first edit */

    /* The rest belongs to edit.h, which collects edits so as to make them all in one pass. */
    void (*make_edits)(struct saved_file *file); /* NULL if none are waiting */
    const struct node *root;                     /* `plain` as a tree, once it has been parsed */
    struct document_edits *document_edits;
    struct table dotenv_edits;
};

/* Reads the file. One that does not exist counts as empty. */
struct saved_file saved_open(const char *path);
struct saved_file saved_from(const char *path, struct text bytes);

/* Makes the edits that are waiting. The last three functions of this header start with it. */
void saved_flush(struct saved_file *file);

/* Replaces a part of `plain`. */
struct splice {
    struct text part;
    const char *replacement;
    bool is_verbatim; /* Its line ends are those to be saved. */
};

typedef VECTOR(struct splice) splice_list;

/* Both keep the byte order mark and the kind of line end. A list is in the order of the text. */
void saved_splice(struct saved_file *file, struct text part, const char *replacement);
void saved_splice_all(struct saved_file *file, const splice_list *splices);

/* Widens a part of `plain` to whole lines, unless it shares them with other text. */
struct text saved_whole_lines(const struct saved_file *file, struct text part);

bool saved_is_changed(struct saved_file *file);

/* Why saved_write() would fail, as far as that can be told beforehand. */
struct fault saved_check(struct saved_file *file);

/* Writes any edits, unless another program has changed the file. A new file has mode 0600. */
struct fault saved_write(struct saved_file *file);

/* Removes the file, on the same condition. */
struct fault saved_remove(const struct saved_file *file);
