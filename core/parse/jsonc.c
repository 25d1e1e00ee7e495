/*
 * jansson reads each string and number. The structure around them is read here, because jansson
 * knows no comments or trailing commas, forgets lines and how a number was typed, refuses \u0000
 * in a key, and quotes the text near a fault, which may be a secret.
 */
#include "core/base/json.h"
#include "core/parse/reader.h"

/* Names what was probably meant, where the next character gives it away. */
static _Noreturn void expected(struct reader *reader, const char *what, const char *cure)
{
    if (reader->rest.size == 0)
        cure = "the file ends early: close every { and [";
    else if (reader_sees(reader, "'"))
        cure = "JSON takes double quotes (\"), not single ones";
    else if (reader_sees(reader, "#"))
        cure = "start a comment with //; if this is YAML or TOML, end the file's name in .yaml or "
               ".toml";
    else if ((unsigned char)reader->rest.data[0] > 0x7f)
        cure = "retype this character: outside strings, JSON takes ASCII only";
    reader_expected(reader, what, cure);
}

static void skip_blanks(struct reader *reader)
{
    for (;;) {
        skip_spaces(&reader->rest);
        struct text rest = reader->rest;
        if (text_skip(&rest, "/*")) {
            const char *close = memmem(rest.data, rest.size, "*/", 2);
            if (!close)
                reader_fail(reader, reader->rest.data, "this comment is never closed",
                            "end it with */");
            reader_advance(reader, text_between(reader->rest.data, close + 2).size);
        } else if (text_starts_with(rest, "\n") || text_starts_with(rest, "//")) {
            text_take_until(&reader->rest, '\n');
            reader->line++;
        } else {
            return;
        }
    }
}

static struct text read_string(struct reader *reader)
{
    const struct text rest = reader->rest;
    bool is_plain = true;
    size_t end = 1;
    for (; end < rest.size && rest.data[end] != '"' && rest.data[end] != '\n'; end++) {
        is_plain &= rest.data[end] != '\\' && (unsigned char)rest.data[end] >= ' ';
        end += rest.data[end] == '\\';
    }
    if (end >= rest.size || rest.data[end] != '"')
        reader_fail(reader, rest.data, "this string is not closed on its line",
                    "add the closing quote; write a line break as \\n and a backslash as \\\\");
    const struct text written = {rest.data + 1, end - 1};
    if (!text_is_utf8(written))
        reader_fail_encoding(reader, rest.data);
    reader->rest = text_after(rest, end + 1);
    if (is_plain)
        return written;
    const json_t *value = json_loadb(rest.data, end + 1, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!value)
        reader_fail(reader, rest.data, "this string holds a bad escape or a control character",
                    "write a backslash as \\\\ and a tab as \\t");
    return json_text(value);
}

/* Reads a number, true, false or null. */
static const struct node *read_bare_value(struct reader *reader)
{
    const struct text word = {reader->rest.data, text_span(reader->rest, ASCII_WORD "+-.")};
    json_error_t problem;
    json_t *value = json_loadb(word.data, word.size, JSON_DECODE_ANY, &problem);
    if (!value && json_error_code(&problem) == json_error_numeric_overflow)
        value = json_loadb(word.data, word.size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    /* JSON takes the [ of a TOML header for a list, and stumbles only on the name after it. */
    const bool is_at_start = reader->values == 1 || (reader->values == 2 && word.data[-1] == '[');
    if (!value)
        expected(
            reader, "a value",
            is_at_start
                ? "start with {; if this is YAML or TOML, end the file's name in .yaml or .toml"
                : "put text in double quotes; true, false and null are lower-case");
    reader_advance(reader, word.size);
    return node_typed(value, reader->line, word);
}

static struct text read_key(struct reader *reader)
{
    if (!reader_sees(reader, "\""))
        expected(reader, "a key or }", "put the key in double quotes");
    const struct text key = read_string(reader);
    skip_blanks(reader);
    if (!text_skip(&reader->rest, ":"))
        expected(reader, ":", "put a colon after the key");
    skip_blanks(reader);
    return key;
}

static const struct node *read_value(struct reader *reader, size_t depth)
{
    const bool is_container = reader_sees(reader, "{["), is_map = reader_sees(reader, "{");
    reader_count(reader, depth + is_container, 1);
    if (reader_sees(reader, "\""))
        return node_new(NODE_STRING, reader->line, read_string(reader));
    if (!is_container)
        return read_bare_value(reader);

    struct node *container = node_new(is_map ? NODE_MAP : NODE_LIST, reader->line, text_of(""));
    container->is_bracketed = true;
    const char *close = is_map ? "}" : "]";
    struct table index = {0};
    reader_advance(reader, 1);
    for (skip_blanks(reader); !text_skip(&reader->rest, close); skip_blanks(reader)) {
        struct member member = {.line = reader->line, .span = reader->rest};
        if (is_map)
            member.key = read_key(reader);
        member.value = read_value(reader, depth + 1);
        member.span.size -= reader->rest.size;
        if (is_map)
            node_put(container, &index, member);
        else
            node_add(container, member);
        skip_blanks(reader);
        if (!text_skip(&reader->rest, ",") && !reader_sees(reader, close))
            expected(reader, format("a comma or %s", close),
                     "add the missing comma before this, or the missing bracket");
    }
    return container;
}

const struct node *jsonc_read(struct reader *reader)
{
    skip_blanks(reader);
    const struct node *root =
        reader->rest.size > 0 ? read_value(reader, 0) : node_new(NODE_NULL, 1, text_of(""));
    skip_blanks(reader);
    if (reader->rest.size > 0)
        expected(reader, "the end of the file",
                 "put one pair of { } around the whole, with nothing after it");
    return root;
}
