#include "core/parse/reference.h"

#include <ctype.h>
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

/* Takes what follows "${{". */
static int take_continue_form(struct text *text, struct token *token)
{
    skip_spaces(text);
    token->kind = text_starts_with(*text, "inputs.") ? TOKEN_INPUT : TOKEN_VARIABLE;
    const bool has_name = (text_skip(text, "secrets.") || text_skip(text, "inputs.")) &&
                          take_name(text, REFERENCE_NAME_CHARACTERS, &token->name);
    skip_spaces(text);
    return has_name && text_skip(text, "}}");
}

/* Takes what follows "${localEnv:". */
static int take_local_variable(struct text *text, struct token *token)
{
    token->kind = TOKEN_VARIABLE;
    if (!take_name(text, REFERENCE_NAME_CHARACTERS, &token->name))
        return NOT_A_REFERENCE;
    return text_skip(text, ":") ? take_default(text, token) : text_skip(text, "}");
}

/* Leaves the text alone where a shell's ${command:-x} or ${config:0:1} is meant. */
static bool skip_scheme(struct text *text, const char *scheme)
{
    struct text rest = *text;
    if (!text_skip(&rest, scheme) || text_span(rest, ASCII_DIGITS "-=+? ") > 0)
        return false;
    *text = rest;
    return true;
}

static int take_portable(struct text *text, unsigned syntax, struct token *token)
{
    token->kind = syntax & SYNTAX_DOTENV ? TOKEN_VARIABLE : take_prefix(text);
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

/* Takes what follows "${". */
static int take_braced(struct text *text, unsigned syntax, struct token *token)
{
    static const char *const editors[] = {"command:", "config:", "extensionInstallFolder:",
                                          "containerEnv:", "workspaceFolderBasename:"};
    if ((syntax & SYNTAX_SECRETS) && text_skip(text, "{"))
        return take_continue_form(text, token);
    skip_spaces(text);
    if (syntax & SYNTAX_DOTENV)
        return take_portable(text, syntax, token);
    if ((syntax & SYNTAX_LOCAL_ENV) && text_skip(text, "localEnv:"))
        return take_local_variable(text, token);
    if ((syntax & SYNTAX_FILE) && skip_scheme(text, "file:"))
        return take_free_name(text, TOKEN_FILE, token);
    if (!text_starts_with(*text, "workspaceFolder:-") && text_skip(text, "workspaceFolder:"))
        return take_free_name(text, TOKEN_FOLDER, token);
    for (size_t i = 0; i < COUNT_OF(editors); i++)
        if (skip_scheme(text, editors[i]))
            return take_free_name(text, TOKEN_EDITOR, token);
    return take_portable(text, syntax, token);
}

static int take_reference(struct text *text, unsigned syntax, struct token *token)
{
    if (text_skip(text, "${"))
        return take_braced(text, syntax, token);
    token->kind = TOKEN_VARIABLE;
    if ((syntax & SYNTAX_BARE) && text_skip(text, "$"))
        return text_span(*text, ASCII_DIGITS) == 0 && take_name(text, ASCII_WORD, &token->name);
    if ((syntax & SYNTAX_BRACES) && text_skip(text, "{file:"))
        return take_free_name(text, TOKEN_FILE, token);
    if (!(syntax & SYNTAX_BRACES) || !text_skip(text, "{env:"))
        return NOT_A_REFERENCE;
    skip_spaces(text);
    const bool has_name = take_name(text, REFERENCE_NAME_CHARACTERS, &token->name);
    skip_spaces(text);
    return has_name && text_skip(text, "}");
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
    struct token reference = {0};
    const int result = take_reference(&after, syntax, &reference);
    if (result < 0)
        return result;
    if (result == NOT_A_REFERENCE) {
        *token = (struct token){TOKEN_TEXT, .written = take_text(text, syntax)};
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

struct text reference_as_variable(struct text id)
{
    struct buffer name = {0};
    for (size_t i = 0; i < id.size; i++)
        buffer_add_char(&name,
                        (char)(isalnum((unsigned char)id.data[i]) ? toupper(id.data[i]) : '_'));
    return buffer_text(&name);
}
