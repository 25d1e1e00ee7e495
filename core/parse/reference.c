#include "core/parse/reference.h"

#include <ctype.h>
#include <errno.h>

#include "core/base/limits.h"

/* The functions that take a part of a reference return one of these, or -E2BIG. */
enum { NOT_A_REFERENCE = 0, IS_A_REFERENCE = 1 };

static void skip_blanks(struct text *text)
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

/* Takes a name that may hold any text, as a path does, and references of its own. */
static int take_free_name(struct text *text, enum token_kind kind, struct token *token)
{
    struct token inner = {0};
    const int result = take_default(text, &inner);
    token->kind = kind;
    if (result != IS_A_REFERENCE)
        return result;
    token->name = text_trim(inner.default_text);
    return token->name.size > 0;
}

/*
 * Takes a name with any blanks around it. Then it takes `close`, or else `before_default` and a
 * default. A form that has no default gives NULL for that.
 */
static int take_named(struct text *text, enum token_kind kind, const char *close,
                      const char *before_default, struct token *token)
{
    token->kind = kind;
    skip_blanks(text);
    const bool has_name = take_name(text, REFERENCE_NAME_CHARACTERS, &token->name);
    skip_blanks(text);
    if (has_name && before_default && text_skip(text, before_default))
        return take_default(text, token);
    return has_name && text_skip(text, close);
}

/* Moves past the prefix, unless one of those characters follows it. */
static bool skip_prefix(struct text *text, const char *prefix, const char *not_before)
{
    return text_starts_with(*text, prefix) &&
           text_span(text_after(*text, strlen(prefix)), not_before) == 0 && text_skip(text, prefix);
}

/* Takes what follows "${" and its blanks. */
static int take_braced(struct text *text, unsigned syntax, struct token *token)
{
    static const char *const editors[] = {"command:", "config:", "extensionInstallFolder:",
                                          "containerEnv:", "workspaceFolderBasename:"};
    /* In a shell's ${command:-x} or ${config:0:1}, the word before the colon is a variable. */
    static const char operators[] = ASCII_DIGITS "-=+? ";
    if ((syntax & SYNTAX_DOTENV) || skip_prefix(text, "env:", "-"))
        return take_named(text, TOKEN_VARIABLE, "}", ":-", token);
    if (skip_prefix(text, "input:", "-"))
        return take_named(text, TOKEN_INPUT, "}", NULL, token);
    if ((syntax & SYNTAX_LOCAL_ENV) && text_skip(text, "localEnv:"))
        return take_named(text, TOKEN_VARIABLE, "}", ":", token);
    if ((syntax & SYNTAX_FILE) && skip_prefix(text, "file:", operators))
        return take_free_name(text, TOKEN_FILE, token);
    if (skip_prefix(text, "workspaceFolder:", "-"))
        return take_free_name(text, TOKEN_FOLDER, token);
    for (size_t i = 0; i < COUNT_OF(editors); i++)
        if (skip_prefix(text, editors[i], operators))
            return take_free_name(text, TOKEN_EDITOR, token);
    if (!take_name(text, "/", &token->name))
        return take_named(text, TOKEN_NAME, "}", ":-", token);
    /* ${/} is the separator of paths. */
    token->kind = TOKEN_NAME;
    skip_blanks(text);
    return token->name.size == 1 && text_skip(text, "}");
}

static int take_reference(struct text *text, unsigned syntax, struct token *token)
{
    if (text_skip(text, "${")) {
        const bool is_double = (syntax & SYNTAX_SECRETS) && text_skip(text, "{");
        skip_blanks(text);
        if (!is_double)
            return take_braced(text, syntax, token);
        if (text_skip(text, "inputs."))
            return take_named(text, TOKEN_INPUT, "}}", NULL, token);
        return text_skip(text, "secrets.") && take_named(text, TOKEN_VARIABLE, "}}", NULL, token);
    }
    if ((syntax & SYNTAX_BRACES) && text_skip(text, "{env:"))
        return take_named(text, TOKEN_VARIABLE, "}", NULL, token);
    if ((syntax & SYNTAX_BRACES) && text_skip(text, "{file:"))
        return take_free_name(text, TOKEN_FILE, token);
    token->kind = TOKEN_VARIABLE;
    return (syntax & SYNTAX_BARE) && skip_prefix(text, "$", ASCII_DIGITS) &&
           take_name(text, ASCII_WORD, &token->name);
}

/* Takes at least one character, and the rest up to where a reference could start. */
static struct text take_text(struct text *text, unsigned syntax)
{
    const bool is_shell_pid =
        (syntax & SYNTAX_BARE) && text_starts_with(*text, "$$") && !text_starts_with(*text, "$$${");
    size_t size = is_shell_pid ? 2 : 1;
    while (size < text->size && text->data[size] != '$' &&
           !((syntax & SYNTAX_BRACES) && text->data[size] == '{'))
        size++;
    *text = text_after(*text, size);
    return (struct text){text->data - size, size};
}

int reference_scan(struct text *text, unsigned syntax, struct token *token)
{
    if (!(syntax & SYNTAX_DOTENV) && text_skip(text, "$${")) {
        *token = (struct token){TOKEN_TEXT, .written = {text->data - 2, 2}};
        return 0;
    }
    struct text after = *text;
    *token = (struct token){0};
    const int result = take_reference(&after, syntax, token);
    if (result == IS_A_REFERENCE) {
        token->written = text_between(text->data, after.data);
        *text = after;
    } else if (result == NOT_A_REFERENCE) {
        *token = (struct token){TOKEN_TEXT, .written = take_text(text, syntax)};
    }
    return result < 0 ? result : 0;
}

const char *reference_label(const struct token *token)
{
    if (!token->has_default)
        return text_label(token->written);
    const char *head = text_label(text_between(token->written.data, token->default_text.data));
    return format("%s%s}", head, token->default_text.size > 0 ? "..." : "");
}

struct text reference_as_variable(struct text id)
{
    struct buffer name = {0};
    for (size_t i = 0; i < id.size; i++)
        buffer_add_char(&name,
                        (char)(isalnum((unsigned char)id.data[i]) ? toupper(id.data[i]) : '_'));
    return buffer_text(&name);
}
