/*
 * jansson reads each string and number. The structure around them is read here, because jansson
 * knows no comments or trailing commas, forgets lines and how a number was typed, refuses \u0000
 * in a key, and quotes the text near a fault, which may be a secret.
 */
#include <errno.h>
#include <stdlib.h>

#include "core/base/json.h"
#include "core/parse/formats.h"

struct jsonc_parser {
    struct text whole;
    struct text rest;
    unsigned line;
    size_t values;
    const struct outline *outline;
    struct text top_key; /* of the top-level member that is being read */
    struct fault *error;
};

static int fail(const struct jsonc_parser *parser, const char *cause, const char *cure)
{
    return fault_at_offset(parser->error, parser->whole, parser->whole.size - parser->rest.size,
                           cause, cure);
}

/* Names what was probably meant, where the next character gives it away. */
static int unexpected(const struct jsonc_parser *parser, const char *expected, const char *cure)
{
    const struct text rest = parser->rest;
    if (rest.size == 0)
        cure = "the file ends early: close every { and [";
    else if (text_starts_with(rest, "\u201c") || text_starts_with(rest, "\u201d"))
        cure = "replace the curly quotes with straight ones (\")";
    else if (rest.data[0] == '\'')
        cure = "JSON takes double quotes (\"), not single ones";
    else if (rest.data[0] == '#')
        cure = "start a comment with //; if this is YAML or TOML, end the file's name in .yaml or "
               ".toml";
    else if (text_starts_with(rest, "<<<<<<<") || text_starts_with(rest, "======="))
        cure = "resolve the merge conflict";
    else if (rest.data[0] == '$')
        cure = "put the reference in double quotes";
    else if ((unsigned char)rest.data[0] > 0x7f)
        cure = "retype this character: outside strings, JSON takes ASCII only";
    return fail(parser, format("expected %s", expected), cure);
}

static void advance(struct jsonc_parser *parser, size_t size)
{
    for (size_t i = 0; i < size; i++)
        parser->line += parser->rest.data[i] == '\n';
    parser->rest = text_after(parser->rest, size);
}

static int skip_blanks(struct jsonc_parser *parser)
{
    for (;;) {
        const struct text rest = parser->rest;
        size_t size = rest.size > 0 && rest.data[0] == '\n' ? 1 : space_length(rest);
        if (size == 0 && text_starts_with(rest, "//"))
            size = text_take_until(&(struct text){rest.data, rest.size}, '\n').size;
        if (size == 0 && text_starts_with(rest, "/*")) {
            const char *close = memmem(rest.data + 2, rest.size - 2, "*/", 2);
            if (!close)
                return fail(parser, "this comment is never closed", "end it with */");
            size = text_between(rest.data, close + 2).size;
        }
        if (size == 0)
            return 0;
        advance(parser, size);
    }
}

static int read_string(struct jsonc_parser *parser, struct text *string)
{
    const struct text rest = parser->rest;
    bool is_plain = true;
    size_t end = 1;
    for (; end < rest.size && rest.data[end] != '"' && rest.data[end] != '\n'; end++) {
        is_plain &= rest.data[end] != '\\' && (unsigned char)rest.data[end] >= ' ';
        end += rest.data[end] == '\\';
    }
    if (end >= rest.size || rest.data[end] != '"')
        return fail(parser, "this string is not closed on its line",
                    "add the closing quote; write a line break as \\n and a backslash as \\\\");
    *string = (struct text){rest.data + 1, end - 1};
    if (!text_is_utf8(*string))
        return fail(parser, not_utf8_cause, not_utf8_cure);
    if (!is_plain) {
        const json_t *value =
            json_loadb(rest.data, end + 1, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        if (!value)
            return fail(parser, "this string holds a bad escape or a control character",
                        "write a backslash as \\\\ and a tab as \\t");
        *string = json_text(value);
    }
    parser->rest = text_after(rest, end + 1);
    return 0;
}

/* JSON takes the [ of a TOML header for a list, and stumbles only on the name after it. */
static bool is_at_start(const struct jsonc_parser *parser)
{
    return parser->values == 1 || (parser->values == 2 && parser->rest.data[-1] == '[');
}

/* Reads a number, true, false or null. */
static int read_bare_value(struct jsonc_parser *parser, struct node *node)
{
    const struct text word = {parser->rest.data, text_span(parser->rest, ASCII_WORD "+-.")};
    json_error_t problem;
    json_t *value = json_loadb(word.data, word.size, JSON_DECODE_ANY, &problem);
    if (!value && json_error_code(&problem) == json_error_numeric_overflow)
        value = json_loadb(word.data, word.size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    if (!value)
        return unexpected(
            parser, "a value",
            is_at_start(parser)
                ? "start with {; if this is YAML or TOML, end the file's name in .yaml or .toml"
                : "put text in double quotes; true, false and null are lower-case");
    node->kind = json_is_null(value)     ? NODE_NULL
                 : json_is_number(value) ? NODE_NUMBER
                                         : NODE_BOOLEAN;
    node->text = word;
    node->typed = value;
    parser->rest = text_after(parser->rest, word.size);
    return 0;
}

static int read_key(struct jsonc_parser *parser, struct text *key)
{
    if (!text_starts_with(parser->rest, "\""))
        return unexpected(parser, "a key or }", "put the key in double quotes");
    if (read_string(parser, key) < 0 || skip_blanks(parser) < 0)
        return -EBADMSG;
    return text_skip(&parser->rest, ":") ? 0 : unexpected(parser, ":", "put a colon after the key");
}

static int read_value(struct jsonc_parser *parser, size_t depth, const struct node **value);

static bool is_needed(const struct jsonc_parser *parser, size_t depth, struct text key)
{
    enum { OUTLINED_DEPTH = 3 };
    const struct outline *outline = parser->outline;
    return !outline || depth != OUTLINED_DEPTH || !text_is(parser->top_key, outline->key) ||
           is_one_of(text_label(key), outline->needed);
}

static int read_as_text(struct jsonc_parser *parser, size_t depth, const struct node **value)
{
    if (skip_blanks(parser) < 0)
        return -EBADMSG;
    const struct arena_mark mark = arena_mark();
    const char *start = parser->rest.data;
    const int error = read_value(parser, depth, value);
    if (error == 0 && node_is_container(*value)) {
        const unsigned line = (*value)->line;
        arena_rewind(mark);
        struct node *text = node_new(NODE_STRING, line, text_between(start, parser->rest.data));
        text->is_bracketed = true;
        *value = text;
    }
    return error;
}

static int read_member(struct jsonc_parser *parser, size_t depth, struct member *member)
{
    if (read_key(parser, &member->key) < 0)
        return -EBADMSG;
    if (depth == 1)
        parser->top_key = member->key;
    return (is_needed(parser, depth, member->key) ? read_value : read_as_text)(parser, depth,
                                                                               &member->value);
}

static int read_members(struct jsonc_parser *parser, size_t depth, struct node *container)
{
    const bool is_map = container->kind == NODE_MAP;
    const char *close = is_map ? "}" : "]";
    struct table index = {0};
    while (skip_blanks(parser) == 0) {
        if (text_skip(&parser->rest, close))
            return 0;
        struct member member = {.line = parser->line};
        const char *start = parser->rest.data;
        if ((is_map ? read_member(parser, depth, &member)
                    : read_value(parser, depth, &member.value)) < 0)
            break;
        member.span = text_between(start, parser->rest.data);
        if (skip_blanks(parser) < 0)
            break;
        if (is_map)
            node_put(container, &index, member);
        else
            node_add(container, member);
        if (!text_skip(&parser->rest, ",") && !text_starts_with(parser->rest, close))
            return unexpected(parser, format("a comma or %s", close),
                              "add the missing comma before this, or the missing bracket");
    }
    return -EBADMSG;
}

static int read_value(struct jsonc_parser *parser, size_t depth, const struct node **value)
{
    if (skip_blanks(parser) < 0)
        return -EBADMSG;
    const bool is_map = text_starts_with(parser->rest, "{");
    const bool is_container = is_map || text_starts_with(parser->rest, "[");
    const char *past_limit = document_limit_passed(depth + is_container, ++parser->values);
    if (past_limit)
        return fail(parser, past_limit, document_limit_cure);

    struct node *node = node_new(NODE_STRING, parser->line, text_of(""));
    *value = node;
    if (is_container) {
        node->kind = is_map ? NODE_MAP : NODE_LIST;
        node->is_bracketed = true;
        advance(parser, 1);
        return read_members(parser, depth + 1, node);
    }
    return text_starts_with(parser->rest, "\"") ? read_string(parser, &node->text)
                                                : read_bare_value(parser, node);
}

int jsonc_parse(struct text text, const struct outline *outline, const struct node **root,
                struct fault *error)
{
    struct jsonc_parser parser = {
        .whole = text, .rest = text, .line = 1, .outline = outline, .error = error};
    const struct node *value = node_new(NODE_NULL, 1, text_of(""));
    if (skip_blanks(&parser) < 0 || (parser.rest.size > 0 && read_value(&parser, 0, &value) < 0) ||
        skip_blanks(&parser) < 0)
        return -EBADMSG;
    if (parser.rest.size > 0)
        return unexpected(&parser, "the end of the file",
                          "put one pair of { } around the whole, with nothing after it");
    *root = value;
    return 0;
}
