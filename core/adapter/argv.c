#include "core/adapter/argv.h"

void words_prepend(string_list *words, const char *word)
{
    string_list longer = {0};
    FOR_EACH(old, words) {
        string_list_add(&longer, *old);
        if (longer.count == 1)
            string_list_add(&longer, word);
    }
    *words = longer;
}

static bool is_listed(const char *word, const char *const *list)
{
    return list && is_one_of(word, list);
}

/* Of --name=VALUE or -xVALUE; NULL for any other word. */
static const char *attached_value(const char *word, const char *const *flags)
{
    for (; flags && *flags; flags++) {
        struct text rest = text_of(word);
        const bool is_letter = (*flags)[1] != '-';
        if (text_skip(&rest, *flags) && (text_skip(&rest, "=") || (is_letter && rest.size > 0)))
            return rest.data;
    }
    return NULL;
}

/* Splits the words into the flags' values and all the others. */
static string_list split(const string_list *words, const char *const *flags, string_list *others)
{
    string_list values = {0};
    bool flags_have_ended = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        flags_have_ended |= strcmp(word, "--") == 0;
        if (!flags_have_ended && is_listed(word, flags) && i + 1 < words->count)
            string_list_add(&values, words->items[++i]);
        else if (!flags_have_ended && attached_value(word, flags))
            string_list_add(&values, attached_value(word, flags));
        else
            string_list_add(others, word);
    }
    return values;
}

string_list words_values(const string_list *words, const char *const *flags)
{
    return split(words, flags, &(string_list){0});
}

const char *words_value(const string_list *words, const char *const *flags)
{
    const string_list values = words_values(words, flags);
    return values.count > 0 ? values.items[values.count - 1] : NULL;
}

void words_remove(string_list *words, const char *const *flags)
{
    string_list others = {0};
    split(words, flags, &others);
    *words = others;
}

bool words_have_flag(const string_list *words, const char *const *flags)
{
    for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (is_listed(words->items[i], flags) || attached_value(words->items[i], flags))
            return true;
    return false;
}

string_list words_plain(const string_list *words, const char *const *value_flags)
{
    string_list plain = {0};
    for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (is_listed(words->items[i], value_flags))
            i++;
        else if (words->items[i][0] != '-')
            string_list_add(&plain, words->items[i]);
    return plain;
}

bool words_start_with(const string_list *words, const char *const *value_flags,
                      const char *const *commands)
{
    const string_list plain = words_plain(words, value_flags);
    return plain.count > 0 && is_listed(plain.items[0], commands);
}
