#include "core/parse/document.h"

#include "core/parse/formats.h"

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && text_is_any_case(text_of(dot), extension);
}

enum document_format document_format_of(const char *path)
{
    if (has_extension(path, ".yaml") || has_extension(path, ".yml"))
        return DOCUMENT_YAML;
    return has_extension(path, ".toml") ? DOCUMENT_TOML : DOCUMENT_JSON;
}

int document_parse(const char *path, struct text saved, const struct node **root,
                   struct fault *error)
{
    return document_parse_outline(path, saved, NULL, root, error);
}

int document_parse_outline(const char *path, struct text saved, const struct outline *outline,
                           const struct node **root, struct fault *error)
{
    struct text text;
    const int result = decode(saved, &text, error);
    if (result < 0)
        return result;
    if (document_format_of(path) == DOCUMENT_YAML)
        return yaml_parse(text, root, error);
    if (document_format_of(path) == DOCUMENT_TOML)
        return toml_parse(text, root, error);
    return jsonc_parse(text, outline, root, error);
}
