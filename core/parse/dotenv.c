#include "core/parse/dotenv.h"

#include <errno.h>

#include "core/base/limits.h"
#include "core/parse/reference.h"

struct dotenv_parser {
    struct text rest;
    const struct environment *environment;
    struct variables variables;
    size_t expanded_bytes;
    expansion_list expansions; /* of the line at hand */
};

static bool at_line_end(struct text text)
{
    return text.size == 0 || text.data[0] == '\n';
}

static bool read_name(struct text *rest, struct text *name)
{
    struct text after_export = *rest;
    if (text_skip(&after_export, "export") && skip_spaces(&after_export))
        *rest = after_export;
    if (text_skip(rest, "'")) {
        *name = text_take_before(rest, "'\n");
        return text_skip(rest, "'") && name->size > 0;
    }
    const char *start = rest->data;
    while (!at_line_end(*rest) && rest->data[0] != '=' && rest->data[0] != '#' &&
           space_length(*rest) == 0)
        *rest = text_after(*rest, 1);
    *name = text_between(start, rest->data);
    return name->size > 0;
}

static struct text unescaped(struct text quoted, char quote)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const size_t known = quote == '"' ? sizeof letters - 1 : 2;
    if (!memchr(quoted.data, '\\', quoted.size))
        return quoted;
    struct buffer value = {0};
    for (size_t i = 0; i < quoted.size; i++) {
        const bool escapes = quoted.data[i] == '\\' && i + 1 < quoted.size;
        const char *letter = escapes ? memchr(letters, quoted.data[i + 1], known) : NULL;
        buffer_add(&value,
                   (struct text){letter ? &meanings[letter - letters] : &quoted.data[i], 1});
        i += letter != NULL;
    }
    return buffer_text(&value);
}

/*
 * In "C:\\dir\\" the last quote does close the value. python-dotenv reads on there, and loses the
 * next line too.
 */
static bool ends_line_after_backslash_pairs(const char *quote, const char *end)
{
    size_t backslashes = 0;
    while (*(quote - backslashes - 1) == '\\')
        backslashes++;
    struct text after = text_between(quote + 1, end);
    skip_spaces(&after);
    return backslashes % 2 == 0 && (at_line_end(after) || after.data[0] == '#');
}

/* The closing quote is the first with no backslash before it, or failing that the last of all. */
static bool read_quoted(struct text *rest, struct assignment *assignment)
{
    const char quote = rest->data[0];
    const char *close = NULL;
    for (const char *at = rest->data + 1;
         (at = memchr(at, quote, text_between(at, text_end(*rest)).size)); at++) {
        close = at;
        if (at[-1] != '\\' || ends_line_after_backslash_pairs(at, text_end(*rest)))
            break;
    }
    if (!close)
        return false;
    assignment->quote = quote;
    assignment->value = unescaped(text_between(rest->data + 1, close), quote);
    *rest = text_between(close + 1, text_end(*rest));
    return true;
}

/* Reads up to the line's end or a comment, without the spaces before either. */
static struct text read_unquoted(struct text *rest)
{
    bool follows_space = false;
    const char *start = rest->data;
    const char *end = start;
    while (!at_line_end(*rest) && !(follows_space && rest->data[0] == '#')) {
        *rest = text_after(*rest, 1);
        end = rest->data;
        follows_space = skip_spaces(rest);
    }
    return text_between(start, end);
}

/* Reads up to the line's end or its comment. Returns false if anything else is in the way. */
static bool read_assignment(struct text *rest, struct assignment *assignment)
{
    if (!read_name(rest, &assignment->name))
        return false;
    skip_spaces(rest);
    if (text_skip(rest, "=")) {
        skip_spaces(rest);
        if (text_span(*rest, "'\"") == 0)
            assignment->value = read_unquoted(rest);
        else if (!read_quoted(rest, assignment))
            return false;
        skip_spaces(rest);
    }
    return at_line_end(*rest) || rest->data[0] == '#';
}

/* An unset name stays as it is written, unless it has a default: then it is empty. */
static struct text look_up(struct dotenv_parser *parser, const struct token *reference)
{
    const struct variable *earlier = table_get(&parser->variables.by_name, reference->name);
    const char *inherited = earlier ? NULL : environment_get(parser->environment, reference->name);
    *VECTOR_ADD(&parser->expansions) =
        (struct expansion){reference->name, earlier, inherited != NULL, reference->has_default};
    if (earlier || inherited)
        return earlier ? earlier->value : text_of(inherited);
    return reference->has_default ? text_of("") : reference->written;
}

static int expand(struct dotenv_parser *parser, struct text text, struct buffer *expanded)
{
    while (text.size > 0) {
        struct token token;
        if (reference_scan(&text, SYNTAX_DOTENV, &token) < 0)
            return -E2BIG;
        const struct text value =
            token.kind == TOKEN_TEXT ? token.written : look_up(parser, &token);
        if (token.has_default && value.size == 0) {
            if (expand(parser, token.default_text, expanded) < 0)
                return -E2BIG;
            continue;
        }
        parser->expanded_bytes += value.size;
        if (parser->expanded_bytes > LIMIT_OUTPUT_BYTES)
            return -E2BIG;
        buffer_add(expanded, value);
    }
    return 0;
}

static int define(struct dotenv_parser *parser, const struct assignment *assignment,
                  struct position at)
{
    struct variable variable = {assignment->value, at};
    *VECTOR_ADD(&parser->variables.assignments) = *assignment;
    if (assignment->quote != '\'' && text_contains(variable.value, "${")) {
        struct buffer expanded = {0};
        parser->expansions = (expansion_list){0};
        if (expand(parser, variable.value, &expanded) < 0)
            return -E2BIG;
        variable.value = buffer_text(&expanded);
        variable.expansions = parser->expansions;
    }
    table_put(&parser->variables.by_name, assignment->name, arena_copy(&variable, sizeof variable));
    return 0;
}

static int read_line(struct dotenv_parser *parser, struct position at, struct findings *findings)
{
    skip_spaces(&parser->rest);
    if (at_line_end(parser->rest) || parser->rest.data[0] == '#')
        return 0;
    const char *start = parser->rest.data;
    struct assignment assignment = {0};
    const bool is_readable = read_assignment(&parser->rest, &assignment) &&
                             !memchr(start, '\0', text_between(start, parser->rest.data).size);
    assignment.span = text_trim(text_between(start, parser->rest.data));
    if (is_readable && assignment.value.data)
        return define(parser, &assignment, at);
    if (is_readable && table_get(&parser->variables.by_name, assignment.name))
        table_put(&parser->variables.by_name, assignment.name, NULL);
    findings_report(findings, FINDING_UNREADABLE_LINE, at,
                    "this line cannot be read, and sets nothing",
                    "write it as NAME=value, with any quote closed and nothing after it");
    return 0;
}

int dotenv_parse(const char *path, struct text saved, const struct environment *environment,
                 struct variables *variables, struct findings *findings, struct fault *error)
{
    struct dotenv_parser parser = {.environment = environment, .variables.path = path};
    if (decode(saved, &parser.rest, error) < 0)
        return -EILSEQ;
    for (unsigned line = 1; parser.rest.size > 0;) {
        const char *start = parser.rest.data;
        if (read_line(&parser, (struct position){path, line}, findings) < 0) {
            *error = (struct fault){
                "this value expands past the limit of 64 MiB or of 128 nested defaults",
                "put it in single quotes if its ${...} is meant as text", line, 1};
            return -E2BIG;
        }
        text_take_until(&parser.rest, '\n');
        for (; start < parser.rest.data; start++)
            line += *start == '\n';
    }
    *variables = parser.variables;
    return 0;
}
