#include "core/parse/document.h"

#include <errno.h>

#include "core/parse/reader.h"

enum document_format document_format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    const struct text extension = text_of(dot ? dot : "");
    if (text_is_any_case(extension, ".yaml") || text_is_any_case(extension, ".yml"))
        return DOCUMENT_YAML;
    return text_is_any_case(extension, ".toml") ? DOCUMENT_TOML : DOCUMENT_JSON;
}

int document_parse(const char *path, struct text saved, const struct node **root,
                   struct fault *error)
{
    static const struct node *(*const parsers[])(struct reader *) = {
        [DOCUMENT_JSON] = jsonc_read, [DOCUMENT_TOML] = toml_read, [DOCUMENT_YAML] = yaml_read};
    struct reader reader = {.line = 1, .error = error};
    if (decode(saved, &reader.whole, error) < 0)
        return -EILSEQ;
    reader.rest = reader.whole;
    if (setjmp(reader.failed) != 0)
        return -EBADMSG;
    *root = parsers[document_format_of(path)](&reader);
    return 0;
}
