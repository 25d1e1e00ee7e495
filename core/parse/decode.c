#include "core/parse/decode.h"

#include <errno.h>

const char not_utf8_cure[] = "save it as UTF-8";

static bool is_wide_encoding(struct text saved)
{
    return text_starts_with(saved, "\xff\xfe") || text_starts_with(saved, "\xfe\xff") ||
           (saved.size >= 2 && memchr(saved.data, '\0', 2));
}

static struct text with_unix_line_ends(struct text text)
{
    if (!memchr(text.data, '\r', text.size))
        return text;
    struct buffer plain = {0};
    buffer_reserve(&plain, text.size);
    while (text.size > 0) {
        const char *end = text_end(text);
        const struct text line = text_take_until(&text, '\r');
        buffer_add(&plain, line);
        if (text_end(line) < end && !text_starts_with(text, "\n"))
            buffer_add_char(&plain, '\n');
    }
    return buffer_text(&plain);
}

static bool starts_with_fence(struct text text)
{
    return text_starts_with(text_trim(text), "```");
}

/* A fence around another one stays, or else a second decode() would remove the inner one. */
static struct text without_fence(struct text text)
{
    if (!starts_with_fence(text))
        return text;
    const struct text fenced = text_trim(text);
    struct text body = text_after(fenced, text_span_until(fenced, "\n"));
    const char *last_line = memrchr(body.data, '\n', body.size);
    if (last_line && starts_with_fence(text_between(last_line, text_end(body))))
        body = text_between(body.data, last_line + 1);
    struct buffer plain = {0};
    buffer_add(&plain, text_between(text.data, fenced.data));
    buffer_add(&plain, body);
    return starts_with_fence(body) ? text : buffer_text(&plain);
}

int decode(struct text saved, struct text *plain, struct fault *error)
{
    if (is_wide_encoding(saved)) {
        *error = (struct fault){"the file's encoding is UTF-16 or UTF-32, not UTF-8", not_utf8_cure,
                                1, 1};
        return -EILSEQ;
    }
    while (text_skip(&saved, BYTE_ORDER_MARK))
        continue;
    *plain = without_fence(with_unix_line_ends(saved));
    return 0;
}

size_t space_length(struct text text)
{
    /* No-break, ideographic, narrow, thin, en and em spaces; zero-width space; a stray BOM. */
    static const char *const pasted[] = {"\u00a0", "\u3000", "\u202f", "\u2009",
                                         "\u2002", "\u2003", "\u200b", "\ufeff"};
    if (text.size == 0)
        return 0;
    if ((unsigned char)text.data[0] < 0x80)
        return text.data[0] == ' ' || text.data[0] == '\t' || text.data[0] == '\f' ||
               text.data[0] == '\v';
    for (size_t i = 0; i < COUNT_OF(pasted); i++)
        if (text_starts_with(text, pasted[i]))
            return strlen(pasted[i]);
    return 0;
}

bool skip_spaces(struct text *text)
{
    const size_t before = text->size;
    for (size_t size; (size = space_length(*text)) > 0;)
        *text = text_after(*text, size);
    return text->size < before;
}
