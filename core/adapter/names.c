#include "core/adapter/names.h"

static bool is_accepted(const struct format *style, struct text name)
{
    if (style->reserved_names && is_one_of(text_label(name), style->reserved_names))
        return false;
    return !style->name_characters ||
           (name.size > 0 && text_span(name, style->name_characters) == name.size);
}

/* One _ for each run of refused characters. */
static struct text near_name(const struct format *style, struct text name)
{
    if (!style->name_characters)
        return name;
    struct buffer near = {0};
    while (name.size > 0) {
        const size_t accepted = text_span(name, style->name_characters);
        buffer_add(&near, (struct text){name.data, accepted});
        name = text_after(name, accepted);
        if (name.size > 0)
            buffer_add_char(&near, '_');
        name = text_after(name, text_span_until(name, style->name_characters));
    }
    return near.size > 0 ? buffer_text(&near) : text_of("server");
}

static unsigned *take(struct naming *naming, struct text name)
{
    unsigned *next = arena_copy(&(unsigned){2}, sizeof *next);
    table_put(&naming->taken, name, next);
    return next;
}

struct text naming_choose(struct naming *naming, struct text name)
{
    if (is_accepted(naming->format, name))
        return name;
    if (!table_first(&naming->taken))
        FOR_EACH(server, naming->servers)
            take(naming, server->entry->name);
    const struct text near = near_name(naming->format, name);
    struct text chosen = near;
    for (unsigned *next = table_get(&naming->taken, near); table_get(&naming->taken, chosen);)
        chosen = text_of(format("%s_%u", text_string(near), (*next)++));
    take(naming, chosen);
    return chosen;
}
