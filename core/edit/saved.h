/* A user's file while it is edited in memory. It keeps the bytes that its editor saved. */
#pragma once

#include "core/edit/condense.h"
#include "core/parse/document.h"

/* Where a splice has left its text in `plain`, and the bytes that stood there before. */
struct made_splice {
    size_t start, size;
    struct text former;
};

struct saved_file {
    const char *path;
    struct text original;      /* as it is on disk; no data if there is no such file */
    struct condensed unedited; /* the same, less what saved_open_large() has left out */
    struct text bytes;         /* with the edits up to the last saved_flush() */
    struct text plain;         /* `bytes` after decode(); the spans of nodes point into this */
    struct fault fault;        /* the first failure, after which edits and writes do nothing */
    VECTOR(struct made_splice) made; /* by the last pass, in the order of the text */

    /* If given, this says which comments stay when the member that holds them goes. */
    bool (*keeps_comment)(struct text comment);

    /* The rest belongs to document_edit.h, which collects edits to make them all in one pass. */
    void (*make_edits)(struct saved_file *file); /* NULL if none are waiting */
    const struct node *root;                     /* `plain` as a tree, once it has been parsed */
    struct document_edits *document_edits;
    struct table dotenv_edits;
};

/* Reads the file. One that does not exist counts as empty. */
struct saved_file saved_open(const char *path);

/* The same for a client's file, which may be far larger. The outline may be NULL. */
struct saved_file saved_open_large(const char *path, const struct outline *outline);

/* Takes these bytes for the file's, and reads nothing. */
struct saved_file saved_from(const char *path, struct text bytes);

/* Writes a file that is not there yet. Failure is a negative errno. */
int saved_create(const char *path, const char *content);

/* Makes the edits that are waiting. So do saved_is_changed(), saved_check() and saved_write(). */
void saved_flush(struct saved_file *file);

/* Replaces a part of `plain`. */
struct splice {
    struct text part;
    const char *replacement;
    bool is_verbatim; /* The replacement's line ends are not converted to the file's. */
};

typedef VECTOR(struct splice) splice_list;

/* Both keep the byte order mark and the kind of line end. A list is in the order of the text. */
void saved_splice(struct saved_file *file, struct text part, const char *replacement);
void saved_splice_all(struct saved_file *file, const splice_list *splices);

/* The line of `plain` that has the address, from its start up to there. */
struct text saved_line_before(const struct saved_file *file, const char *address);

/* The same if that is all blanks, and else no data. It never searches a long line. */
struct text saved_indent_before(const struct saved_file *file, const char *address);

/* Widens a part of `plain` to whole lines, unless it shares them with other text. */
struct text saved_whole_lines(const struct saved_file *file, struct text part);

bool saved_is_changed(struct saved_file *file);

/* Why saved_write() would fail, as far as that can be told beforehand. */
struct fault saved_check(struct saved_file *file);

/* Writes any edits, unless another program has changed the file. A new file has mode 0600. */
struct fault saved_write(struct saved_file *file);

/* Removes the file, on the same condition. */
struct fault saved_remove(const struct saved_file *file);
