#include "core/base/spelling.h"

#include <ctype.h>
#include <fnmatch.h>

enum { SHORTEST_TYPO = 4 };

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

bool is_one_typo_away(struct text typed, struct text name)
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

static bool starts_alike(struct text typed, struct text name)
{
    const size_t shared = typed.size < name.size ? typed.size : name.size;
    return shared >= SHORTEST_TYPO - 1 && memcmp(typed.data, name.data, shared) == 0;
}

const char *did_you_mean(const char *typed, const string_list *names)
{
    bool (*const tests[])(struct text typed, struct text name) = {is_one_typo_away, starts_alike};
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        FOR_EACH(name, names)
            if (tests[i](text_of(typed), text_of(*name)))
                return format("; did you mean \"%s\"?", *name);
    return "";
}

bool patterns_match(const char *const *patterns, struct text word)
{
    const char *string = text_label(word);
    for (; patterns && *patterns; patterns++) {
        /* Each start tries every variable against a long list, and this spares most calls. */
        const unsigned char first = (unsigned char)**patterns;
        if ((!isalpha(first) || tolower(first) == tolower((unsigned char)*string)) &&
            fnmatch(*patterns, string, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}
