#include "core/views/written.h"

#include "core/base/url.h"
#include "core/config/masking.h"

static void add_written(struct marked_text *marked, unsigned syntax, struct text text,
                        struct text default_of)
{
    struct token token;
    for (const char *start = text.data; text.size > 0; start = text.data) {
        if (reference_scan(&text, syntax, &token) < 0) {
            marked_text_add(marked, text, EXPOSURE_HIDDEN);
            return;
        }
        if (token.kind == TOKEN_TEXT) {
            marked_text_add(marked, text_between(start, text.data),
                            exposure_in_default_of(default_of));
        } else if (token.has_default) {
            marked_text_add(marked, text_between(start, token.default_text.data), EXPOSURE_SHOWN);
            add_written(marked, syntax, token.default_text, token.name);
            marked_text_add(marked, text_of("}"), EXPOSURE_SHOWN);
        } else {
            marked_text_add(marked, token.written, EXPOSURE_SHOWN);
        }
    }
}

struct text written_masked(const struct entry *entry, struct text text, const struct place *place)
{
    struct marked_text marked = {0};
    add_written(&marked, entry->dialect->syntax, text, text_of(""));
    return literals_mask(&marked, place);
}

/* mcp-remote is a local command that passes its arguments on to a URL among them. */
static const struct node *bridged_url(const struct node *entry)
{
    const struct node *args = node_get(entry, "args");
    if (!args)
        return NULL;
    bool is_bridge = text_contains(node_get(entry, "command")->text, "mcp-remote");
    FOR_EACH(arg, &args->members) {
        if (is_bridge && !text_starts_with(arg->value->text, "-"))
            return arg->value;
        is_bridge |= text_contains(arg->value->text, "mcp-remote");
    }
    return NULL;
}

/* A reference may hold any of a URL's punctuation, so its inside is overwritten for splitting. */
static struct text with_references_blanked(struct text url)
{
    char *blanked = arena_copy(url.data, url.size);
    for (size_t i = 0, depth = 0; i < url.size; i++) {
        depth += url.data[i] == '{' && (depth > 0 || (i > 0 && url.data[i - 1] == '$'));
        if (depth > 0)
            blanked[i] = '_';
        depth -= url.data[i] == '}' && depth > 0;
    }
    return (struct text){blanked, url.size};
}

const char *written_host(const struct entry *entry)
{
    const struct node *url = node_get(entry->node, "url");
    if (!url)
        url = bridged_url(entry->node);
    if (!url)
        return NULL;
    const struct text masked = written_masked(entry, url->text, NULL);
    struct text blanked = with_references_blanked(masked);
    /* Node.js ends a host at a backslash. */
    blanked.size = text_span_until(blanked, "\\");
    const struct url parts = url_split(blanked);
    return text_label(text_between(masked.data + (parts.host.data - blanked.data),
                                   masked.data + (text_end(parts.authority) - blanked.data)));
}
