/*
 * TOML's strings, numbers, booleans and dates, and the printing of values. toml.c has the grammar.
 */
#include <errno.h>
#include <stdlib.h>

#include "core/base/json.h"
#include "core/parse/document.h"
#include "core/parse/reader.h"

#define HEX_DIGITS ASCII_DIGITS "abcdefABCDEF"

enum { MULTILINE_QUOTES = 3 };

static bool take_code_point(struct text *rest, size_t digits, struct buffer *string)
{
    if (rest->size < digits || text_span((struct text){rest->data, digits}, HEX_DIGITS) < digits)
        return false;
    const unsigned long code = strtoul(text_string((struct text){rest->data, digits}), NULL, 16);
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (is_surrogate || code > 0x10ffff)
        return false;
    buffer_add_code_point(string, (uint32_t)code);
    *rest = text_after(*rest, digits);
    return true;
}

/* `rest` starts after the backslash. */
static bool take_escape(struct text *rest, struct buffer *string)
{
    static const char letters[] = "btnfre\"\\";
    static const char meanings[] = "\b\t\n\f\r\033\"\\";
    const size_t digits = text_skip(rest, "x")   ? 2
                          : text_skip(rest, "u") ? 4
                          : text_skip(rest, "U") ? 8
                                                 : 0;
    if (digits > 0)
        return take_code_point(rest, digits, string);
    const char *letter = rest->size > 0 ? memchr(letters, rest->data[0], sizeof letters - 1) : NULL;
    if (letter)
        buffer_add_char(string, meanings[letter - letters]);
    /* A backslash that ends a line drops all white space up to the next text. */
    const struct text taken = {rest->data, letter ? 1 : text_span(*rest, " \t\n")};
    *rest = text_after(*rest, taken.size);
    return letter || text_contains(taken, "\n");
}

static struct text unescaped(struct reader *reader, struct text rest)
{
    struct buffer plain = {0};
    for (const char *backslash; (backslash = memchr(rest.data, '\\', rest.size));) {
        buffer_add(&plain, text_take_until(&rest, '\\'));
        if (!take_escape(&rest, &plain))
            reader_fail(reader, backslash, "this backslash starts no escape that TOML knows",
                        "put a Windows path or a pattern in single quotes ('), or write each "
                        "backslash as \\\\");
    }
    buffer_add(&plain, rest);
    return buffer_text(&plain);
}

/* Where the closing quotes start in the text after the opening ones, or NULL. */
static const char *find_close(struct text body, struct text quotes)
{
    const char quote = quotes.data[0];
    bool is_escaped = false;
    for (size_t i = 0; i + quotes.size <= body.size; i++) {
        if (body.data[i] == '\n' && quotes.size < MULTILINE_QUOTES)
            break;
        if (body.data[i] == quote && !is_escaped &&
            memcmp(body.data + i, quotes.data, quotes.size) == 0)
            return body.data + i;
        is_escaped = !is_escaped && quote == '"' && body.data[i] == '\\';
    }
    return NULL;
}

static _Noreturn void fail_unclosed(struct reader *reader, bool is_multiline)
{
    const struct text line = {reader->rest.data, text_span_until(reader->rest, "\n")};
    if (is_multiline)
        reader_fail(reader, line.data, "this string is never closed",
                    "end it with the three quotes that it starts with");
    const char *cure = "add the closing quote; text of several lines goes in three quotes";
    if (text_contains(line, "\u201d") || text_contains(line, "\u2019"))
        cure = "replace the curly quotes with straight ones (\")";
    else if (reader_sees(reader, "\"") && text_contains(line, "\\\""))
        cure = "add the closing quote; put a path that ends in a backslash in single quotes (')";
    reader_fail(reader, line.data, "this string is not closed on its line", cure);
}

struct text toml_read_string(struct reader *reader)
{
    const bool is_multiline =
        text_starts_with(reader->rest, "\"\"\"") || text_starts_with(reader->rest, "'''");
    const struct text quotes = {reader->rest.data, is_multiline ? MULTILINE_QUOTES : 1};
    const struct text body = text_after(reader->rest, quotes.size);
    const char *close = find_close(body, quotes);
    if (!close)
        fail_unclosed(reader, is_multiline);
    /* Up to two quotes before the three closing ones are text, but a first line end is not. */
    for (int i = 0; is_multiline && i < 2 && close + MULTILINE_QUOTES < text_end(body); i++)
        close += close[MULTILINE_QUOTES] == close[0];
    struct text content = text_between(body.data, close);
    text_skip(&content, "\n");
    reader_advance(reader, text_between(quotes.data, close).size + quotes.size);
    return quotes.data[0] == '"' && text_contains(content, "\\") ? unescaped(reader, content)
                                                                 : content;
}

static bool take_one_of(struct text *rest, const char *characters)
{
    const bool is_there = rest->size > 0 && text_span((struct text){rest->data, 1}, characters) > 0;
    *rest = text_after(*rest, is_there);
    return is_there;
}

/* Takes a separator and a part of a date or time. Gives its value, or -1. */
static long take_field(struct text *rest, const char *separator, size_t digits, long highest)
{
    if (!text_skip(rest, separator) || text_span(*rest, ASCII_DIGITS) != digits)
        return -1;
    const long value = strtol(text_string((struct text){rest->data, digits}), NULL, 10);
    *rest = text_after(*rest, digits);
    return value <= highest ? value : -1;
}

static bool take_date(struct text *rest)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const long year = take_field(rest, "", 4, 9999), month = take_field(rest, "-", 2, 12);
    const bool has_leap_day = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 0 && month >= 1 && take_field(rest, "-", 2, days[month - 1] + has_leap_day) >= 1;
}

static bool take_hours_and_minutes(struct text *rest)
{
    return take_field(rest, "", 2, 23) >= 0 && take_field(rest, ":", 2, 59) >= 0;
}

static bool take_time(struct text *rest)
{
    enum { LEAP_SECOND = 60 };
    if (!take_hours_and_minutes(rest))
        return false;
    if (!text_starts_with(*rest, ":"))
        return true;
    if (take_field(rest, ":", 2, LEAP_SECOND) < 0)
        return false;
    const size_t decimals =
        text_starts_with(*rest, ".") ? text_span(text_after(*rest, 1), ASCII_DIGITS) : 0;
    *rest = text_after(*rest, decimals > 0 ? decimals + 1 : 0);
    return true;
}

/*
 * The length of the date, time or both that the text starts with, or 0. They are RFC 3339's, with
 * the seconds and the offset optional.
 */
static size_t date_length(struct text text)
{
    struct text rest = text;
    if (!take_date(&rest)) {
        rest = text;
        return take_time(&rest) ? text.size - rest.size : 0;
    }
    const size_t without_time = text.size - rest.size;
    const bool has_time =
        take_one_of(&rest, "Tt ") && take_time(&rest) &&
        (take_one_of(&rest, "Zz") || !take_one_of(&rest, "+-") || take_hours_and_minutes(&rest));
    return has_time ? text.size - rest.size : without_time;
}

/* An underscore may stand between two digits. */
static bool take_digits(struct text *rest, const char *digits)
{
    do {
        const size_t count = text_span(*rest, digits);
        if (count == 0)
            return false;
        *rest = text_after(*rest, count);
    } while (text_skip(rest, "_"));
    return true;
}

/* Whether the word is a decimal integer or real. TOML allows no leading zeros. */
static bool is_decimal(struct text word)
{
    take_one_of(&word, "+-");
    if ((!text_skip(&word, "0") && !take_digits(&word, ASCII_DIGITS)) ||
        (text_skip(&word, ".") && !take_digits(&word, ASCII_DIGITS)))
        return false;
    if (!take_one_of(&word, "eE"))
        return word.size == 0;
    take_one_of(&word, "+-");
    return take_digits(&word, ASCII_DIGITS) && word.size == 0;
}

static const char *cure_for(const struct reader *reader, struct text word)
{
    if (text_is_any_case(word, "true") || text_is_any_case(word, "false"))
        return "write true and false in lower case";
    if (text_is(word, "null"))
        return "TOML has no null: leave the key out";
    if (reader->rest.size == 0 || reader_sees(reader, "#\n"))
        return "put the value on the line of its key; an empty one is \"\"";
    if (reader_sees(reader, ","))
        return "put a value before this comma, or remove the comma";
    if (reader_sees(reader, ASCII_DIGITS))
        return "put text in double quotes; a number has no unit and no leading zero";
    return "put text in double quotes";
}

static json_t *number_in(struct reader *reader, struct text word)
{
    struct text rest = word;
    const int base = text_skip(&rest, "0x")   ? 16
                     : text_skip(&rest, "0o") ? 8
                     : text_skip(&rest, "0b") ? 2
                                              : 10;
    const char *digits = without_underscores(rest);
    const char *allowed = base == 16 ? HEX_DIGITS : base == 8 ? "01234567" : "01";
    if (base == 10 ? !is_decimal(word) : !take_digits(&rest, allowed) || rest.size > 0)
        reader_expected(reader, "a value", cure_for(reader, word));
    const bool is_real = base == 10 && strpbrk(digits, ".eE");
    errno = 0;
    const long long integer = is_real ? 0 : strtoll(digits, NULL, base);
    json_t *number = errno     ? NULL
                     : is_real ? json_real(strtod(digits, NULL))
                               : json_integer(integer);
    if (!number)
        reader_fail(reader, word.data, "this number does not fit in 64 bits",
                    "put it in double quotes");
    return number;
}

struct node *toml_read_scalar(struct reader *reader)
{
    const unsigned line = reader->line;
    if (reader_sees(reader, "\"'"))
        return node_new(NODE_STRING, line, toml_read_string(reader));
    /* A date may hold a space, where any other word would end. */
    const size_t date_size = date_length(reader->rest);
    const size_t other_size = text_span(text_after(reader->rest, date_size), ASCII_WORD "+-.:");
    const struct text word = {reader->rest.data, date_size + other_size};
    struct text magnitude = word;
    take_one_of(&magnitude, "+-");
    const bool stays_text = (date_size > 0 && other_size == 0) || text_is(magnitude, "inf") ||
                            text_is(magnitude, "nan");
    const bool is_boolean = text_is(word, "true") || text_is(word, "false");
    json_t *value = is_boolean   ? json_boolean(text_is(word, "true"))
                    : stays_text ? NULL
                                 : number_in(reader, word);
    reader_advance(reader, word.size);
    return node_typed(value, line, word);
}

/* Printing. */

/* JSON's scalars are TOML's, except that TOML wants DEL escaped. */
static const char *escape_delete(struct text text, size_t index)
{
    return text.data[index] == '\x7f' ? "\\u007f" : NULL;
}

const char *toml_key(struct text key)
{
    const bool is_bare = key.size > 0 && text_span(key, ASCII_WORD "-") == key.size;
    return is_bare ? text_string(key) : toml_value(json_from_text(key));
}

const char *toml_value(const json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return text_escaped(text_of(json_line(value)), escape_delete).data;
    string_list parts = {0};
    FOR_EACH_JSON(item, value)
        if (!json_is_null(item.value))
            string_list_add(
                &parts,
                item.key ? format("%s = %s", toml_key(table_key(json_object_key_to_iter(item.key))),
                                  toml_value(item.value))
                         : toml_value(item.value));
    return format(json_is_array(value) ? "[%s]"
                  : parts.count > 0    ? "{ %s }"
                                       : "{%s}",
                  join(&parts, ", "));
}
