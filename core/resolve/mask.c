#include "core/resolve/mask.h"

#include "core/resolve/expand.h"
#include "core/resolve/literals.h"

struct text mask_of_name(struct text name)
{
    return text_of(format("<redacted:%s>", printable(text_label(name))));
}

static enum exposure exposure_of_text(const struct token *in_default_of)
{
    return in_default_of && name_suggests_secret(in_default_of->name) ? EXPOSURE_HIDDEN
                                                                      : EXPOSURE_UNDECIDED;
}

static int add_piece(const struct piece *piece, void *mixture)
{
    if (!piece->reference)
        mixture_add(mixture, piece->text, exposure_of_text(piece->in_default_of));
    else if (origin_is_secret(piece->binding.origin))
        mixture_add(mixture, mask_of_name(piece->binding.name), EXPOSURE_SHOWN);
    else if (piece->binding.origin == ORIGIN_NOT_UTF8)
        mixture_add(mixture, text_of(reference_label(piece->reference)), EXPOSURE_SHOWN);
    else
        mixture_add(mixture, piece->text, EXPOSURE_SHOWN);
    return 0;
}

struct text mask_resolved(const struct scope *scope, struct text text, const struct place *place)
{
    struct mixture mixture = {0};
    expand(scope, text, add_piece, &mixture);
    return literals_mask(&mixture, place);
}

static void add_written(struct mixture *mixture, enum dialect dialect, struct text text,
                        const struct token *outer)
{
    struct token token;
    for (const char *start = text.data; text.size > 0; start = text.data) {
        if (reference_scan(&text, dialect, &token) < 0) {
            mixture_add(mixture, text, EXPOSURE_HIDDEN);
            return;
        }
        if (token.kind == TOKEN_TEXT) {
            mixture_add(mixture, text_between(start, text.data), exposure_of_text(outer));
        } else if (token.has_default) {
            mixture_add(mixture, text_between(start, token.default_text.data), EXPOSURE_SHOWN);
            add_written(mixture, dialect, token.default_text, &token);
            mixture_add(mixture, text_of("}"), EXPOSURE_SHOWN);
        } else {
            mixture_add(mixture, token.written, EXPOSURE_SHOWN);
        }
    }
}

struct text mask_written(enum dialect dialect, struct text text, const struct place *place)
{
    struct mixture mixture = {0};
    add_written(&mixture, dialect, text, NULL);
    return literals_mask(&mixture, place);
}
