/* The edit of a .env file, which is a list of lines and no tree. */
#include "core/edit/edit.h"
#include "core/parse/dotenv.h"

static struct table variables_in(struct saved_file *file)
{
    struct variables variables = {0};
    struct findings ignored = {.unlisted = 0};
    if (!file->fault.cause)
        dotenv_parse(file->path, file->plain, &(struct environment){0}, &variables, &ignored,
                     &file->fault);
    return variables.by_name;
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

static const char *assignment(const char *name, struct text value)
{
    if (value.size > 0 && text_span(value, ASCII_WORD "-./:+=@") == value.size)
        return format("%s=%s", name, text_string(value));
    /* Only double quotes can hold a carriage return, but they expand ${...}. */
    return text_contains(value, "\r")
               ? format("%s=\"%s\"", name, text_string(text_escaped(value, escape_in_double)))
               : format("%s='%s'", name, text_string(text_escaped(value, escape_in_single)));
}

static bool holds(const struct table *variables, struct text name, struct text value)
{
    const struct variable *variable = table_get(variables, name);
    return variable ? value.data && text_equals(variable->value, value) : !value.data;
}

/* Values with references are not compared, since they may rightly follow the edited name. */
static bool keeps_others(const struct table *before, const struct table *after, const char *name)
{
    for (void *at = table_first(before); at; at = table_next(before, at)) {
        const struct variable *old = table_value(at);
        if (old && !text_is(table_key(at), name) && !text_contains(old->span, "${") &&
            !holds(after, table_key(at), old->value))
            return false;
    }
    return true;
}

void dotenv_put(struct saved_file *file, const char *name, struct text value)
{
    const struct saved_file unedited = *file;
    const struct table before = variables_in(file);
    struct table now = before;
    /*
     * Every line for the name goes, so that no old secret stays. The new line takes the place of
     * the first, because later lines may refer to it.
     */
    const char *line = value.data ? assignment(name, value) : "";
    size_t offset = file->plain.size;
    for (const struct variable *old; (old = table_get(&now, text_of(name)));
         now = variables_in(file)) {
        const struct text lines = saved_whole_lines(file, old->span);
        offset = (size_t)(lines.data - file->plain.data);
        saved_splice(file, lines, "");
    }
    const bool is_mid_line = offset > 0 && file->plain.data[offset - 1] != '\n';
    if (value.data && !file->fault.cause)
        saved_splice(file, (struct text){file->plain.data + offset, 0},
                     format("%s%s\n", is_mid_line ? "\n" : "", line));
    now = variables_in(file);
    if (file->fault.cause ||
        (holds(&now, text_of(name), value) && keeps_others(&before, &now, name)))
        return;
    *file = unedited;
    file->fault = (struct fault){format("%s would not read back as it was written", name),
                                 "close any open quote in the file, or use --store keyring"};
}
