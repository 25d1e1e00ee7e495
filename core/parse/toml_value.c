#include "core/parse/toml_value.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

enum { MULTILINE_QUOTES = 3 };

static const char curly_quotes_cure[] = "replace the curly quotes with straight ones (\")";

/* Text that is not TOML, but shows which mistake its author made. */
static const struct {
    const char *start;
    const char *cure;
} common_mistakes[] = {
    {"\u201c", curly_quotes_cure},
    {"\u201d", curly_quotes_cure},
    {"\u201e", curly_quotes_cure},
    {"\u2018", curly_quotes_cure},
    {"\u2019", curly_quotes_cure},
    {"<<<<<<<", "resolve the merge conflict"},
    {"=======", "resolve the merge conflict"},
    {">>>>>>>", "resolve the merge conflict"},
    {"//", "start a comment with #"},
    {"/*", "start a comment with #"},
    {";", "remove the semicolon; a comment starts with #"},
    {"$", "put the reference in double quotes"},
    {"```", "remove the Markdown fence, and any text around it"},
    {"...", "remove the dots, which stand for something that an example left out"},
};

bool toml_next_is(const struct toml_scanner *scanner, char character)
{
    return scanner->rest.size > 0 && scanner->rest.data[0] == character;
}

void toml_advance(struct toml_scanner *scanner, size_t size)
{
    for (size_t i = 0; i < size; i++)
        scanner->line += scanner->rest.data[i] == '\n';
    scanner->rest = text_after(scanner->rest, size);
}

void toml_skip_spaces(struct toml_scanner *scanner)
{
    for (size_t size; (size = space_length(scanner->rest)) > 0;)
        scanner->rest = text_after(scanner->rest, size);
}

void toml_skip_blanks(struct toml_scanner *scanner)
{
    toml_skip_spaces(scanner);
    while (toml_next_is(scanner, '#') || toml_next_is(scanner, '\n')) {
        text_take_until(&scanner->rest, '\n');
        scanner->line++;
        toml_skip_spaces(scanner);
    }
}

int toml_count_value(struct toml_scanner *scanner, size_t depth)
{
    const char *past_limit = document_limit_passed(depth, ++scanner->values);
    return past_limit ? toml_fail(scanner, scanner->rest.data, past_limit, document_limit_cure) : 0;
}

int toml_fail(const struct toml_scanner *scanner, const char *at, const char *cause,
              const char *cure)
{
    return fault_at_offset(scanner->error, scanner->whole, (size_t)(at - scanner->whole.data),
                           cause, cure);
}

int toml_unexpected(const struct toml_scanner *scanner, const char *expected, const char *cure)
{
    for (size_t i = 0; i < COUNT_OF(common_mistakes); i++)
        if (text_starts_with(scanner->rest, common_mistakes[i].start))
            cure = common_mistakes[i].cure;
    return toml_fail(scanner, scanner->rest.data, format("expected %s", expected), cure);
}

bool toml_next_is_string(const struct toml_scanner *scanner)
{
    return toml_next_is(scanner, '"') || toml_next_is(scanner, '\'');
}

bool toml_next_is_multiline_string(const struct toml_scanner *scanner)
{
    return text_starts_with(scanner->rest, "\"\"\"") || text_starts_with(scanner->rest, "'''");
}

static bool take_code_point(struct text *rest, size_t digits, struct buffer *string)
{
    char hex[sizeof "0010ffff"] = "";
    if (rest->size < digits ||
        text_span((struct text){rest->data, digits}, ASCII_DIGITS "abcdefABCDEF") < digits)
        return false;
    memcpy(hex, rest->data, digits);
    const unsigned long code = strtoul(hex, NULL, 16);
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (is_surrogate || code > 0x10ffff)
        return false;
    buffer_add_code_point(string, (uint32_t)code);
    *rest = text_after(*rest, digits);
    return true;
}

/* A backslash that ends a line drops all white space up to the next text. */
static bool take_line_continuation(struct text *rest)
{
    const size_t size = text_span(*rest, " \t\n");
    if (!memchr(rest->data, '\n', size))
        return false;
    *rest = text_after(*rest, size);
    return true;
}

/* `rest` starts after the backslash. */
static bool take_escape(struct text *rest, struct buffer *string)
{
    static const char letters[] = "btnfre\"\\";
    static const char meanings[] = "\b\t\n\f\r\033\"\\";
    if (text_skip(rest, "x"))
        return take_code_point(rest, 2, string);
    if (text_skip(rest, "u"))
        return take_code_point(rest, 4, string);
    if (text_skip(rest, "U"))
        return take_code_point(rest, 8, string);
    const char *letter = rest->size > 0 ? memchr(letters, rest->data[0], sizeof letters - 1) : NULL;
    if (!letter)
        return take_line_continuation(rest);
    buffer_add_char(string, meanings[letter - letters]);
    *rest = text_after(*rest, 1);
    return true;
}

static int unescape(const struct toml_scanner *scanner, struct text rest, struct text *string)
{
    struct buffer plain = {0};
    for (const char *backslash; (backslash = memchr(rest.data, '\\', rest.size));) {
        buffer_add(&plain, text_take_until(&rest, '\\'));
        if (!take_escape(&rest, &plain))
            return toml_fail(scanner, backslash, "this backslash starts no escape that TOML knows",
                             "put a Windows path or a pattern in single quotes ('), or write each "
                             "backslash as \\\\");
    }
    buffer_add(&plain, rest);
    *string = buffer_text(&plain);
    return 0;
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

static int fail_unclosed(const struct toml_scanner *scanner)
{
    const struct text line = {scanner->rest.data, text_span_until(scanner->rest, "\n")};
    if (toml_next_is_multiline_string(scanner))
        return toml_fail(scanner, line.data, "this string is never closed",
                         "end it with the three quotes that it starts with");
    const char *cure = "add the closing quote; text of several lines goes in three quotes";
    if (text_contains(line, "\u201d") || text_contains(line, "\u2019"))
        cure = curly_quotes_cure;
    else if (toml_next_is(scanner, '"') && text_contains(line, "\\\""))
        cure = "add the closing quote; put a path that ends in a backslash in single quotes (')";
    return toml_fail(scanner, line.data, "this string is not closed on its line", cure);
}

/* A line end after the opening quotes is not text, but up to two quotes before the closing are. */
static struct text multiline_content(struct text body, const char *close)
{
    for (int i = 0; i < 2 && close + MULTILINE_QUOTES < text_end(body); i++)
        close += close[MULTILINE_QUOTES] == close[0];
    struct text content = text_between(body.data, close);
    text_skip(&content, "\n");
    return content;
}

int toml_read_string(struct toml_scanner *scanner, struct text *string)
{
    const bool is_multiline = toml_next_is_multiline_string(scanner);
    const struct text quotes = {scanner->rest.data, is_multiline ? MULTILINE_QUOTES : 1};
    const struct text body = text_after(scanner->rest, quotes.size);
    const char *close = find_close(body, quotes);
    if (!close)
        return fail_unclosed(scanner);

    const struct text content =
        is_multiline ? multiline_content(body, close) : text_between(body.data, close);
    if (toml_next_is(scanner, '\'') || !memchr(content.data, '\\', content.size))
        *string = content;
    else if (unescape(scanner, content, string) < 0)
        return -EBADMSG;
    toml_advance(scanner, text_between(quotes.data, text_end(content)).size + quotes.size);
    return 0;
}

/* Takes exactly that many digits, and gives their value or -1. */
static int take_number(struct text *rest, size_t count)
{
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == rest->size || !isdigit((unsigned char)rest->data[i]))
            return -1;
        value = 10 * value + (rest->data[i] - '0');
    }
    *rest = text_after(*rest, count);
    return value;
}

static bool take_up_to(struct text *rest, int highest)
{
    const int value = take_number(rest, 2);
    return value >= 0 && value <= highest;
}

static bool take_one_of(struct text *rest, const char *characters)
{
    if (rest->size == 0 || text_span((struct text){rest->data, 1}, characters) == 0)
        return false;
    *rest = text_after(*rest, 1);
    return true;
}

static int days_in(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && is_leap_year);
}

static bool take_date(struct text *rest)
{
    const int year = take_number(rest, 4);
    const int month = text_skip(rest, "-") ? take_number(rest, 2) : -1;
    const int day = text_skip(rest, "-") ? take_number(rest, 2) : -1;
    return year >= 0 && month >= 1 && month <= 12 && day >= 1 && day <= days_in(year, month);
}

static bool take_hours_and_minutes(struct text *rest)
{
    return take_up_to(rest, 23) && text_skip(rest, ":") && take_up_to(rest, 59);
}

static bool take_seconds(struct text *rest)
{
    enum { LEAP_SECOND = 60 };
    if (!take_up_to(rest, LEAP_SECOND))
        return false;
    if (!text_skip(rest, "."))
        return true;
    const size_t decimals = text_span(*rest, ASCII_DIGITS);
    *rest = text_after(*rest, decimals);
    return decimals > 0;
}

static bool take_time(struct text *rest)
{
    return take_hours_and_minutes(rest) && (!text_skip(rest, ":") || take_seconds(rest));
}

static bool take_any_offset(struct text *rest)
{
    return take_one_of(rest, "Zz") || !take_one_of(rest, "+-") || take_hours_and_minutes(rest);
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
    const bool has_time = take_one_of(&rest, "Tt ") && take_time(&rest) && take_any_offset(&rest);
    return has_time ? text.size - rest.size : without_time;
}

static const struct radix {
    const char *prefix;
    const char *digits;
    int base;
} radixes[] = {
    {"0x", ASCII_DIGITS "abcdefABCDEF", 16},
    {"0o", "01234567", 8},
    {"0b", "01", 2},
};

static void skip_sign(struct text *rest)
{
    if (!text_skip(rest, "+"))
        text_skip(rest, "-");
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

/* TOML allows no leading zeros. */
static bool take_whole_part(struct text *rest)
{
    skip_sign(rest);
    return text_skip(rest, "0") || take_digits(rest, ASCII_DIGITS);
}

static bool is_integer(struct text word)
{
    return take_whole_part(&word) && word.size == 0;
}

static bool is_real(struct text word)
{
    if (!take_whole_part(&word) || (text_skip(&word, ".") && !take_digits(&word, ASCII_DIGITS)))
        return false;
    if (!text_skip(&word, "e") && !text_skip(&word, "E"))
        return word.size == 0;
    skip_sign(&word);
    return take_digits(&word, ASCII_DIGITS) && word.size == 0;
}

static bool is_inf_or_nan(struct text word)
{
    skip_sign(&word);
    return text_is(word, "inf") || text_is(word, "nan");
}

/* NULL unless the word is an integer with a prefix, such as 0xff. */
static const struct radix *radix_of(struct text word)
{
    for (const struct radix *radix = radixes; radix < radixes + COUNT_OF(radixes); radix++)
        if (text_skip(&word, radix->prefix))
            return take_digits(&word, radix->digits) && word.size == 0 ? radix : NULL;
    return NULL;
}

static const char *without_underscores(struct text number)
{
    char *digits = arena_alloc(number.size + 1);
    for (size_t i = 0, size = 0; i < number.size; i++)
        if (number.data[i] != '_')
            digits[size++] = number.data[i];
    return digits;
}

/* Gives NULL for a number that does not fit in 64 bits, as json_real() does. */
static json_t *integer_in(struct text number, int base)
{
    const char *digits = without_underscores(number);
    errno = 0;
    const long long value = strtoll(digits, NULL, base);
    return errno == 0 ? json_integer(value) : NULL;
}

static const char *cure_for(const struct toml_scanner *scanner, struct text word)
{
    if (text_is_any_case(word, "true") || text_is_any_case(word, "false"))
        return "write true and false in lower case";
    if (text_is(word, "null"))
        return "TOML has no null: leave the key out";
    if (scanner->rest.size == 0 || toml_next_is(scanner, '\n') || toml_next_is(scanner, '#'))
        return "put the value on the line of its key; an empty one is \"\"";
    if (toml_next_is(scanner, ','))
        return "put a value before this comma, or remove the comma";
    if (text_span(word, ASCII_DIGITS) > 0)
        return "put text in double quotes; a number has no unit and no leading zero";
    return "put text in double quotes";
}

static int read_number(const struct toml_scanner *scanner, struct node *node)
{
    const struct text word = node->text;
    const struct radix *radix = radix_of(word);
    if (radix)
        node->typed = integer_in(text_after(word, strlen(radix->prefix)), radix->base);
    else if (is_integer(word))
        node->typed = integer_in(word, 10);
    else if (is_real(word))
        node->typed = json_real(strtod(without_underscores(word), NULL));
    else
        return toml_unexpected(scanner, "a value", cure_for(scanner, word));
    if (!node->typed)
        return toml_fail(scanner, word.data, "this number does not fit in 64 bits",
                         "put it in double quotes");
    node->kind = NODE_NUMBER;
    return 0;
}

int toml_read_bare_value(struct toml_scanner *scanner, struct node *node)
{
    const struct text rest = scanner->rest;
    /* A date may hold a space, where any other word would end. */
    const size_t date_size = date_length(rest);
    const size_t other_size = text_span(text_after(rest, date_size), ASCII_WORD "+-.:");
    const struct text word = {rest.data, date_size + other_size};
    const bool stays_text = (date_size > 0 && other_size == 0) || is_inf_or_nan(word);

    node->text = word;
    if (text_is(word, "true") || text_is(word, "false")) {
        node->kind = NODE_BOOLEAN;
        node->typed = json_boolean(text_is(word, "true"));
    } else if (!stays_text && read_number(scanner, node) < 0) {
        return -EBADMSG;
    }
    scanner->rest = text_after(rest, word.size);
    return 0;
}
