#include "core/output/written.h"

#include "core/model/literals.h"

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

/* How far the text goes before one of `stops` that is not inside a reference's braces. */
static size_t span_outside_braces(struct text text, const char *stops)
{
    size_t size = 0;
    for (size_t depth = 0; size < text.size; size++) {
        const char character = text.data[size];
        if (depth == 0 && strchr(stops, character))
            break;
        if (character == '{' && (depth > 0 || (size > 0 && text.data[size - 1] == '$')))
            depth++;
        depth -= character == '}' && depth > 0;
    }
    return size;
}

static struct text authority_of(struct text url)
{
    struct text after_scheme = text_after(url, span_outside_braces(url, ":/"));
    if (text_skip(&after_scheme, "://"))
        url = after_scheme;
    url.size = span_outside_braces(url, "/?#\\");
    return url;
}

const char *written_host(const struct entry *entry)
{
    const struct node *url = node_get(entry->node, "url");
    if (!url)
        url = bridged_url(entry->node);
    if (!url)
        return NULL;
    struct text host = authority_of(written_masked(entry, url->text, NULL));
    for (size_t user; (user = span_outside_braces(host, "@")) < host.size;)
        host = text_after(host, user + 1);
    return text_label(host);
}
