#include "core/parse/yaml_scalar.h"

#include <errno.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 64 };

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const truths[] = {"true", "True", "TRUE", "yes", "Yes",
                                     "YES",  "on",   "On",   "ON",  NULL};
static const char *const falsehoods[] = {"false", "False", "FALSE", "no",  "No",
                                         "NO",    "off",   "Off",   "OFF", NULL};

static json_t *integer_in(const char *digits)
{
    const char *magnitude = digits + strspn(digits, "+-");
    const bool is_binary = strncmp(magnitude, "0b", 2) == 0 && magnitude[2];
    char *end = NULL;
    errno = 0;
    const long long value = is_binary ? strtoll(magnitude + 2, &end, 2) : strtoll(digits, &end, 0);
    if (*end || errno)
        return NULL;
    return json_integer(is_binary && digits[0] == '-' && value > 0 ? -value : value);
}

/* YAML 1.1 wants a point, and a sign in the exponent. */
static json_t *real_in(const char *digits)
{
    const char *exponent = strpbrk(digits, "eE");
    if (!strchr(digits, '.') || digits[strspn(digits, ASCII_DIGITS "+-.eE")] ||
        (exponent && exponent[1] != '+' && exponent[1] != '-'))
        return NULL;
    char *end = NULL;
    const double value = strtod(digits, &end);
    return *end ? NULL : json_real(value);
}

/* NULL for what JSON has no number for too, such as .inf and 1:30; those stay text. */
static json_t *number_in(struct text text)
{
    if (text.size > LONGEST_NUMBER || text_span(text, ASCII_DIGITS "+-.") == 0)
        return NULL;
    char digits[LONGEST_NUMBER + 1] = "";
    for (size_t i = 0, size = 0; i < text.size; i++)
        if (text.data[i] != '_')
            digits[size++] = text.data[i];
    json_t *integer = integer_in(digits);
    return integer ? integer : real_in(digits);
}

void yaml_scalar_assign_type(struct node *scalar)
{
    const char *spelling = scalar->text.data;
    if (is_one_of(spelling, nulls)) {
        scalar->kind = NODE_NULL;
    } else if (is_one_of(spelling, truths) || is_one_of(spelling, falsehoods)) {
        scalar->kind = NODE_BOOLEAN;
        scalar->typed = json_boolean(is_one_of(spelling, truths));
    } else if ((scalar->typed = number_in(scalar->text))) {
        scalar->kind = NODE_NUMBER;
    }
}
