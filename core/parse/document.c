#include "core/parse/document.h"

#include "core/parse/formats.h"

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && text_is_any_case(text_of(dot), extension);
}

bool document_is_toml(const char *path)
{
    return has_extension(path, ".toml");
}

int document_parse(const char *path, struct text saved, const struct node **root,
                   struct fault *error)
{
    struct text text;
    const int result = decode(saved, &text, error);
    if (result < 0)
        return result;
    if (has_extension(path, ".yaml") || has_extension(path, ".yml"))
        return yaml_parse(text, root, error);
    if (document_is_toml(path))
        return toml_parse(text, root, error);
    return jsonc_parse(text, root, error);
}
