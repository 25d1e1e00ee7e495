#include "core/clients/argv.h"

void argv_prepend(string_list *argv, const char *argument)
{
    string_list longer = {0};
    FOR_EACH(old, argv) {
        string_list_add(&longer, *old);
        if (longer.count == 1)
            string_list_add(&longer, argument);
    }
    *argv = longer;
}

static bool is_listed(const char *argument, const char *const *list)
{
    return list && is_one_of(argument, list);
}

/* Of --name=VALUE or -xVALUE; NULL for any other word. */
static const char *attached_value(const char *argument, const char *const *flags)
{
    for (; flags && *flags; flags++) {
        struct text rest = text_of(argument);
        const bool is_letter = (*flags)[1] != '-';
        if (text_skip(&rest, *flags) && (text_skip(&rest, "=") || (is_letter && rest.size > 0)))
            return rest.data;
    }
    return NULL;
}

/* Splits the words into the flags' values and all the others. */
static string_list split(const string_list *argv, const char *const *flags, string_list *others)
{
    string_list values = {0};
    bool flags_have_ended = false;
    for (size_t i = 0; i < argv->count; i++) {
        const char *argument = argv->items[i];
        flags_have_ended |= strcmp(argument, "--") == 0;
        if (!flags_have_ended && is_listed(argument, flags) && i + 1 < argv->count)
            string_list_add(&values, argv->items[++i]);
        else if (!flags_have_ended && attached_value(argument, flags))
            string_list_add(&values, attached_value(argument, flags));
        else
            string_list_add(others, argument);
    }
    return values;
}

string_list argv_values(const string_list *argv, const char *const *flags)
{
    return split(argv, flags, &(string_list){0});
}

const char *argv_value(const string_list *argv, const char *const *flags)
{
    const string_list values = argv_values(argv, flags);
    return values.count > 0 ? values.items[values.count - 1] : NULL;
}

void argv_remove(string_list *argv, const char *const *flags)
{
    string_list others = {0};
    split(argv, flags, &others);
    *argv = others;
}

bool argv_has_flag(const string_list *argv, const char *const *flags)
{
    for (size_t i = 1; i < argv->count && strcmp(argv->items[i], "--") != 0; i++)
        if (is_listed(argv->items[i], flags) || attached_value(argv->items[i], flags))
            return true;
    return false;
}

string_list argv_positional(const string_list *argv, const char *const *value_flags)
{
    string_list plain = {0};
    for (size_t i = 1; i < argv->count && strcmp(argv->items[i], "--") != 0; i++)
        if (is_listed(argv->items[i], value_flags))
            i++;
        else if (argv->items[i][0] != '-')
            string_list_add(&plain, argv->items[i]);
    return plain;
}

bool argv_has_subcommand(const string_list *argv, const char *const *value_flags,
                         const char *const *commands)
{
    const string_list plain = argv_positional(argv, value_flags);
    return plain.count > 0 && is_listed(plain.items[0], commands);
}
