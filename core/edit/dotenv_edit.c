/* The edit of a .env file, which is a list of lines and no tree. */
#include "core/edit/document_edit.h"
#include "core/parse/dotenv.h"

static struct variables variables_in(struct saved_file *file)
{
    struct variables variables = {0};
    struct findings ignored = {.unlisted = 0};
    if (!file->fault.cause)
        dotenv_parse(file->path, file->plain, &(struct environment){0}, &variables, &ignored,
                     &file->fault);
    return variables;
}

static const char *escape_in_single(struct text text, size_t index)
{
    return text.data[index] == '\\' ? "\\\\" : text.data[index] == '\'' ? "\\'" : NULL;
}

static const char *escape_in_double(struct text text, size_t index)
{
    const char *found = strchr("\\\"\r\n", text.data[index]);
    return !found || !*found ? NULL
           : *found == '\r'  ? "\\r"
           : *found == '\n'  ? "\\n"
                             : format("\\%c", *found);
}

static const char *quoted(struct text value)
{
    if (value.size > 0 && text_span(value, ASCII_WORD "-./:+=@") == value.size)
        return text_string(value);
    /* Only double quotes can hold a carriage return, but they expand ${...}. */
    return text_contains(value, "\r")
               ? format("\"%s\"", text_string(text_escaped(value, escape_in_double)))
               : format("'%s'", text_string(text_escaped(value, escape_in_single)));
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

static struct splice new_lines(const struct saved_file *file, const struct table *edits,
                               const struct table *placed)
{
    struct buffer lines = {0};
    for (void *at = table_first(edits); at; at = table_next(edits, at)) {
        const struct text *value = table_value(at);
        if (value->data && !table_get(placed, table_key(at)))
            buffer_add_string(&lines, format("%s=%s\n", table_key(at).data, quoted(*value)));
    }
    const bool is_mid_line = file->plain.size > 0 && !text_ends_with(file->plain, "\n");
    return (struct splice){{text_end(file->plain), 0},
                           lines.size > 0 ? format("%s%s", is_mid_line ? "\n" : "", lines.data)
                                          : ""};
}

/*
 * A new value takes the place of the first old one, because later lines may refer to it. Every
 * other line for the name goes, so that no old secret stays.
 */
static splice_list splices_for(const struct saved_file *file, const struct variables *before,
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
    *VECTOR_ADD(&splices) = new_lines(file, edits, &placed);
    return splices;
}

static bool holds(const struct variables *variables, struct text name, struct text value)
{
    const struct variable *variable = table_get(&variables->by_name, name);
    return variable ? value.data && text_equals(variable->value, value) : !value.data;
}

/* Compares the text as written, since a value with references may rightly follow an edited name. */
static bool keeps_others(const struct variables *before, const struct variables *after,
                         const struct table *edits)
{
    size_t next = 0;
    FOR_EACH(old, &before->assignments) {
        if (table_get(edits, old->name))
            continue;
        while (next < after->assignments.count &&
               table_get(edits, after->assignments.items[next].name))
            next++;
        if (next == after->assignments.count ||
            !text_equals(after->assignments.items[next++].span, old->span))
            return false;
    }
    return true;
}

/* The name of an edit that has gone wrong, or NULL. */
static const char *failed_edit(const struct variables *before, const struct variables *after,
                               const struct table *edits)
{
    for (void *at = table_first(edits); at; at = table_next(edits, at))
        if (!holds(after, table_key(at), *(const struct text *)table_value(at)))
            return table_key(at).data;
    return keeps_others(before, after, edits) ? NULL : table_key(table_first(edits)).data;
}

static void make_edits(struct saved_file *file)
{
    const struct table edits = file->dotenv_edits;
    file->dotenv_edits = (struct table){0};
    const struct variables before = variables_in(file);
    if (file->fault.cause)
        return;
    const splice_list splices = splices_for(file, &before, &edits);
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
