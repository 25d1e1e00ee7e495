/* The edit of a .env file, which is a list of lines and no tree. */
#include "core/edit/document_edit.h"
#include "core/parse/dotenv.h"

static struct variables variables_in(struct saved_file *file)
{
    struct variables variables = {0};
    if (!file->fault.cause)
        dotenv_parse(file->path, file->plain, &(struct environment){0}, &variables,
                     &(struct findings){0}, &file->fault);
    return variables;
}

static const char *escape_in_double(struct text text, size_t index)
{
    const char byte = text.data[index];
    return byte == '\r'                  ? "\\r"
           : byte == '\n'                ? "\\n"
           : byte == '\\' || byte == '"' ? format("\\%c", byte)
                                         : NULL;
}

static const char *quoted(struct text value)
{
    if (value.size > 0 && text_span(value, ASCII_WORD "-./:+=@") == value.size)
        return text_string(value);
    /*
     * Single quotes are preferred, since double ones expand ${...}. But only those can hold a
     * carriage return.
     */
    return text_contains(value, "\r")
               ? format("\"%s\"", text_string(text_escaped(value, escape_in_double)))
               : format("'%s'", backslashed(text_string(value), "\\'"));
}

/* Keeps any `export` before the name, and any comment after the value. */
static struct splice with_value(const struct saved_file *file, const struct assignment *old,
                                struct text value)
{
    const char *equals =
        memchr(text_end(old->name), '=', (size_t)(text_end(old->span) - text_end(old->name)));
    const struct text after = text_between(text_end(old->span), text_end(file->plain));
    return (struct splice){text_between(equals + 1, after.data),
                           format("%s%s", quoted(value), text_starts_with(after, "#") ? " " : "")};
}

/*
 * A new value takes the place of the first old one, because later lines may refer to it. Every
 * other line for the name goes, so that no old secret stays.
 */
static splice_list line_splices(const struct saved_file *file, const struct variables *before,
                                const struct table *edits)
{
    splice_list splices = {0};
    struct table placed = {0};
    FOR_EACH(old, &before->assignments) {
        const struct text *value = table_get(edits, old->name);
        if (!value)
            continue;
        *VECTOR_ADD(&splices) = value->data && !table_get(&placed, old->name)
                                    ? with_value(file, old, *value)
                                    : (struct splice){saved_whole_lines(file, old->span), ""};
        /* A bare name in a later line unsets it, so then the value goes at the end as well. */
        if (table_get(&before->by_name, old->name))
            table_put(&placed, old->name, old);
    }
    const char *gap = file->plain.size > 0 && !text_ends_with(file->plain, "\n") ? "\n" : "";
    for (void *at = table_first(edits); at; at = table_next(edits, at)) {
        const struct text *value = table_value(at);
        if (!value->data || table_get(&placed, table_key(at)))
            continue;
        const char *line = format("%s%s=%s\n", gap, table_key(at).data, quoted(*value));
        *VECTOR_ADD(&splices) = (struct splice){{text_end(file->plain), 0}, line};
        gap = "";
    }
    return splices;
}

/* The other lines are compared as text, since a value that refers to an edited name may change. */
static struct text unedited_lines(const struct variables *variables, const struct table *edits)
{
    struct buffer lines = {0};
    FOR_EACH(line, &variables->assignments)
        if (!table_get(edits, line->name))
            buffer_add_terminated(&lines, text_string(line->span));
    return buffer_text(&lines);
}

/* The name of an edit that has gone wrong, or NULL. */
static const char *failed_edit(const struct variables *before, const struct variables *after,
                               const struct table *edits)
{
    const bool keeps_others =
        text_equals(unedited_lines(before, edits), unedited_lines(after, edits));
    for (void *at = table_first(edits); at; at = table_next(edits, at)) {
        const struct text *wanted = table_value(at);
        const struct variable *read = table_get(&after->by_name, table_key(at));
        if (!keeps_others || !read != !wanted->data || (read && !text_equals(read->value, *wanted)))
            return table_key(at).data;
    }
    return NULL;
}

static void make_edits(struct saved_file *file)
{
    const struct table edits = file->dotenv_edits;
    file->dotenv_edits = (struct table){0};
    const struct variables before = variables_in(file);
    if (file->fault.cause)
        return;
    const splice_list splices = line_splices(file, &before, &edits);
    struct saved_file edited = *file;
    saved_splice_all(&edited, &splices);
    const struct variables after = variables_in(&edited);
    const char *failed = failed_edit(&before, &after, &edits);
    if (failed)
        file->fault = (struct fault){format("%s would not read back as it was written", failed),
                                     "close any open quote in the file, or use --store keyring"};
    else
        *file = edited;
}

void dotenv_put(struct saved_file *file, const char *name, struct text value)
{
    table_put(&file->dotenv_edits, text_of(name), arena_copy(&value, sizeof value));
    file->make_edits = make_edits;
}
