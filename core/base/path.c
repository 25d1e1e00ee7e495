#include "core/base/path.h"

bool path_is_absolute(const char *path)
{
    return path[0] == '/';
}

const char *path_join(const char *folder, const char *name)
{
    return format("%s%s%s", folder, text_ends_with(text_of(folder), "/") ? "" : "/", name);
}

static struct text without_trailing_slashes(struct text path)
{
    while (path.size > 1 && text_ends_with(path, "/"))
        path.size--;
    return path;
}

struct text path_basename(const char *path)
{
    const struct text trimmed = without_trailing_slashes(text_of(path));
    const char *slash = memrchr(trimmed.data, '/', trimmed.size);
    return slash && trimmed.size > 1 ? text_between(slash + 1, text_end(trimmed)) : trimmed;
}

const char *path_parent(const char *path)
{
    const struct text parent = text_between(path, path_basename(path).data);
    return parent.size > 0 ? text_string(without_trailing_slashes(parent)) : "/";
}

const char *path_from(const char *base, const char *path)
{
    if (path_is_absolute(path))
        return path;
    struct text rest = text_of(path);
    while (rest.size > 0) {
        struct text after = rest;
        const struct text segment = text_take_until(&after, '/');
        if (text_is(segment, ".."))
            base = path_parent(base);
        else if (segment.size > 0 && !text_is(segment, "."))
            return path_join(base, text_string(without_trailing_slashes(rest)));
        rest = after;
    }
    return base;
}

const char *path_expand_home(const char *path, const char *home)
{
    if (strcmp(path, "~") == 0)
        return home;
    return strncmp(path, "~/", 2) == 0 ? path_join(home, path + 2) : path;
}

const char *path_with_tilde(const char *path, const char *home)
{
    return home[0] && home[1] && path_is_within(path, home) ? format("~%s", path + strlen(home))
                                                            : path;
}

bool path_is_within(const char *path, const char *folder)
{
    struct text rest = text_of(path);
    return text_skip(&rest, folder) && (rest.size == 0 || rest.data[0] == '/' || !folder[1]);
}

static const char *escape_quote(struct text text, size_t index)
{
    return text.data[index] == '\'' ? "'\\''" : NULL;
}

const char *path_quoted(const char *path)
{
    if (path[0] && !path[strspn(path, ASCII_WORD "/.-+:@,")])
        return path;
    return format("'%s'", text_escaped(text_of(path), escape_quote).data);
}

/* Inside fish's single quotes a backslash escapes, unlike in the other shells'. */
const char *path_quoted_for_fish(const char *path)
{
    return format("'%s'", backslashed(path, "'\\"));
}
