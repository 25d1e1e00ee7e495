#include "core/resolve/typos.h"

#include <ctype.h>

enum { MOST_NAMES_COMPARED = 2000000, SHORTEST_TYPO = 4 };

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Case aside, at most one letter added, dropped, changed or swapped with the next. */
static bool is_one_typo_away(struct text typed, struct text name)
{
    const bool is_long = typed.size >= SHORTEST_TYPO || name.size >= SHORTEST_TYPO;
    while (typed.size > 0 && name.size > 0 && same_letter(typed.data[0], name.data[0])) {
        typed = text_after(typed, 1);
        name = text_after(name, 1);
    }
    while (typed.size > 0 && name.size > 0 &&
           same_letter(text_end(typed)[-1], text_end(name)[-1])) {
        typed.size--;
        name.size--;
    }
    if (typed.size <= 1 && name.size <= 1)
        return is_long || typed.size + name.size == 0;
    return is_long && typed.size == 2 && name.size == 2 &&
           same_letter(typed.data[0], name.data[1]) && same_letter(typed.data[1], name.data[0]);
}

struct typo_search {
    size_t *names_compared;
    struct text typed;
    struct text meant;
};

static bool consider(struct text name, void *context)
{
    struct typo_search *search = context;
    if (is_one_typo_away(search->typed, name))
        search->meant = name;
    return search->meant.data || ++*search->names_compared > MOST_NAMES_COMPARED;
}

struct text typo_find_meant(const struct scope *scope, struct text typed, size_t *names_compared)
{
    /* As in ${process.env.TOKEN} and ${secrets.TOKEN}. */
    const char *dot = memrchr(typed.data, '.', typed.size);
    struct typo_search search = {.typed = dot ? text_between(dot + 1, text_end(typed)) : typed};
    search.names_compared = names_compared;
    scope_find_name(scope, consider, &search);
    return search.meant;
}
