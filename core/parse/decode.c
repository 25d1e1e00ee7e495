#include "core/parse/decode.h"

#include <errno.h>

#include "core/base/limits.h"

const char not_utf8_cause[] = "the file's encoding is not UTF-8";
const char not_utf8_cure[] = "save it as UTF-8";
const char document_limit_cure[] = "keep the servers in a smaller, flatter file of their own";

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

static struct text without_fence(struct text text)
{
    struct text body = text_trim(text);
    if (!text_starts_with(body, "```"))
        return text;
    struct buffer plain = {0};
    buffer_add(&plain, text_between(text.data, body.data));
    body = text_after(body, text_span_until(body, "\n"));
    const char *last_line = memrchr(body.data, '\n', body.size);
    if (last_line && text_starts_with(text_trim(text_between(last_line, text_end(body))), "```"))
        body = text_between(body.data, last_line + 1);
    buffer_add(&plain, body);
    return buffer_text(&plain);
}

int decode(struct text saved, struct text *plain, struct fault *error)
{
    if (is_wide_encoding(saved)) {
        *error = (struct fault){"the file's encoding is UTF-16 or UTF-32, not UTF-8", not_utf8_cure,
                                1, 1};
        return -EILSEQ;
    }
    while (text_skip(&saved, "\xef\xbb\xbf"))
        continue;
    *plain = without_fence(with_unix_line_ends(saved));
    return 0;
}

int fault_at_offset(struct fault *error, struct text text, size_t offset, const char *cause,
                    const char *cure)
{
    *error = (struct fault){cause, cure, 1, 1};
    for (size_t i = 0; i < offset && i < text.size; i++) {
        const bool continues_character = ((unsigned char)text.data[i] & 0xc0) == 0x80;
        error->line += text.data[i] == '\n';
        error->column = text.data[i] == '\n' ? 1 : error->column + !continues_character;
    }
    return -EBADMSG;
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

const char *document_limit_passed(size_t depth, size_t values)
{
    if (depth > LIMIT_DEPTH)
        return format("nesting is past the limit of %d levels", LIMIT_DEPTH);
    if (values > LIMIT_VALUES)
        return "the file is past the limit of a million values, with aliases expanded";
    return NULL;
}
