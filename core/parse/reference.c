#include "core/parse/reference.h"

#include <errno.h>

#include "core/base/limits.h"

enum { NOT_A_REFERENCE = 0, IS_A_REFERENCE = 1 };

static void skip_spaces(struct text *text)
{
    *text = text_after(*text, text_span(*text, " \t"));
}

static bool take_name(struct text *text, const char *characters, struct text *name)
{
    *name = (struct text){text->data, text_span(*text, characters)};
    *text = text_after(*text, name->size);
    return name->size > 0;
}

/* Braces pair up, so that a default can hold references, or JSON. */
static int take_default(struct text *text, struct token *token)
{
    size_t depth = 1;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] == '{' && ++depth > LIMIT_DEPTH)
            return -E2BIG;
        if (text->data[i] == '}' && --depth == 0) {
            token->has_default = true;
            token->default_text = (struct text){text->data, i};
            while (text_ends_with(token->default_text, " "))
                token->default_text.size--;
            *text = text_after(*text, i + 1);
            return IS_A_REFERENCE;
        }
    }
    return NOT_A_REFERENCE;
}

static enum token_kind take_prefix(struct text *text)
{
    /* ${env:-x} is the variable "env" with a default. */
    if (!text_starts_with(*text, "env:-") && text_skip(text, "env:"))
        return TOKEN_VARIABLE;
    if (!text_starts_with(*text, "input:-") && text_skip(text, "input:"))
        return TOKEN_INPUT;
    return TOKEN_NAME;
}

/* What follows "${". */
static int take_braced(struct text *text, enum dialect dialect, struct token *token)
{
    skip_spaces(text);
    token->kind = dialect == DIALECT_DOTENV ? TOKEN_VARIABLE : take_prefix(text);
    skip_spaces(text);
    const bool is_slash = token->kind == TOKEN_NAME && take_name(text, "/", &token->name);
    if (is_slash ? token->name.size > 1 : !take_name(text, REFERENCE_NAME_CHARACTERS, &token->name))
        return NOT_A_REFERENCE;
    skip_spaces(text);
    if (text_skip(text, "}"))
        return IS_A_REFERENCE;
    if (!is_slash && token->kind != TOKEN_INPUT && text_skip(text, ":-"))
        return take_default(text, token);
    return NOT_A_REFERENCE;
}

static int take_reference(struct text *text, enum dialect dialect, struct token *token)
{
    if (text_skip(text, "${"))
        return take_braced(text, dialect, token);
    token->kind = TOKEN_VARIABLE;
    if (dialect == DIALECT_GEMINI && text_skip(text, "$"))
        return text_span(*text, ASCII_DIGITS) == 0 && take_name(text, ASCII_WORD, &token->name);
    if (dialect != DIALECT_OPENCODE || !text_skip(text, "{env:"))
        return NOT_A_REFERENCE;
    skip_spaces(text);
    const bool has_name = take_name(text, REFERENCE_NAME_CHARACTERS, &token->name);
    skip_spaces(text);
    return has_name && text_skip(text, "}");
}

/* At least one character, and on to where a reference could start. */
static struct text take_text(struct text *text, enum dialect dialect)
{
    const bool is_shell_pid = dialect == DIALECT_GEMINI && text_starts_with(*text, "$$") &&
                              !text_starts_with(*text, "$$${");
    size_t size = is_shell_pid ? 2 : 1;
    while (size < text->size && text->data[size] != '$' &&
           !(dialect == DIALECT_OPENCODE && text->data[size] == '{'))
        size++;
    *text = text_after(*text, size);
    return (struct text){text->data - size, size};
}

int reference_scan(struct text *text, enum dialect dialect, struct token *token)
{
    if (dialect != DIALECT_DOTENV && text_skip(text, "$${")) {
        *token = (struct token){TOKEN_TEXT, .written = {text->data - 2, 2}};
        return 0;
    }
    struct text after = *text;
    struct token reference = {0};
    const int result = take_reference(&after, dialect, &reference);
    if (result < 0)
        return result;
    if (result == NOT_A_REFERENCE) {
        *token = (struct token){TOKEN_TEXT, .written = take_text(text, dialect)};
        return 0;
    }
    reference.written = text_between(text->data, after.data);
    *token = reference;
    *text = after;
    return 0;
}

const char *reference_label(const struct token *token)
{
    if (!token->has_default)
        return text_label(token->written);
    const char *head = text_label(text_between(token->written.data, token->default_text.data));
    return format("%s%s}", head, token->default_text.size > 0 ? "..." : "");
}
