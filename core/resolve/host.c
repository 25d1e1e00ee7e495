#include "core/resolve/host.h"

#include "core/resolve/mask.h"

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

const char *server_remote_host(const struct server *server)
{
    const struct node *url = node_get(server->entry, "url");
    if (!url)
        url = bridged_url(server->entry);
    if (!url)
        return NULL;
    struct text host = authority_of(mask_written(server->dialect, url->text, NULL));
    for (size_t user; (user = span_outside_braces(host, "@")) < host.size;)
        host = text_after(host, user + 1);
    return text_label(host);
}
