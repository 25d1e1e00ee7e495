#include "core/resolve/expand.h"

struct walk {
    const struct scope *scope;
    int (*visit)(const struct piece *piece, void *context);
    void *context;
};

static int expand_within(const struct walk *walk, struct text text, const struct token *outer)
{
    int error = 0;
    while (error == 0 && text.size > 0) {
        struct token token;
        error = reference_scan(&text, walk->scope->server->dialect, &token);
        if (error < 0)
            break;
        struct piece piece = {.text = token.written, .in_default_of = outer};
        if (token.kind != TOKEN_TEXT) {
            piece.reference = &token;
            piece.binding = binding_of(walk->scope, &token);
        }
        const bool takes_default = piece.binding.origin == ORIGIN_DEFAULT;
        if (takes_default || origin_has_value(piece.binding.origin))
            piece.text = piece.binding.value;
        error = walk->visit(&piece, walk->context);
        if (error == 0 && takes_default)
            error = expand_within(walk, token.default_text, &token);
    }
    return error;
}

int expand(const struct scope *scope, struct text text,
           int (*visit)(const struct piece *piece, void *context), void *context)
{
    return expand_within(&(struct walk){scope, visit, context}, text, NULL);
}
