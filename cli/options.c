#include "cli/options.h"

#include <getopt.h>
#include <limits.h>

#include "cli/messages.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/clients/known_clients.h"

/* getopt_long() returns this plus the flag's index for a long flag, and the letter for a short. */
enum { FIRST_LONG_FLAG = UCHAR_MAX + 1 };

const char *argument_path(const struct invocation *invocation, const char *path)
{
    const struct process_env *here = &invocation->process;
    /* The shell leaves the ~ in --source=~/x alone. */
    return path_from(here->directory, path_expand_home(path, environment_home(&here->environment)));
}

/* An empty value unsets, which `session set` uses to clear a setting. */
static bool take_setting(struct invocation *invocation, enum setting setting, const char *value)
{
    invocation->given[setting] = true;
    const bool is_list = setting == SETTING_SOURCES || setting == SETTING_ENV_FILES;
    const bool keeps_tilde = setting == SETTING_OVERRIDE && value[0] == '~';
    if (value[0] && setting != SETTING_PROFILE && !keeps_tilde)
        value = argument_path(invocation, value);
    const char *earlier = is_list ? invocation->settings.value[setting] : NULL;
    const char *whole = earlier && value[0] ? format("%s\n%s", earlier, value) : value;
    if (!(is_list && strchr(value, '\n')) &&
        settings_set(&invocation->settings, setting, text_of(whole)) == 0)
        return true;
    if (setting == SETTING_PROFILE)
        complain("\"%s\" is not a profile's name: use up to 64 of a-z, 0-9, _ and -", value);
    else
        complain("\"%s\" cannot be used as a path in %s", value, setting_name(setting));
    return false;
}

bool take_no_env(struct invocation *invocation, const char *value)
{
    (void)value;
    invocation->settings.no_env = true;
    return true;
}

bool take_session(struct invocation *invocation, const char *value)
{
    invocation->session = value;
    return check_session_id(value);
}

bool has_setting_flags(const struct invocation *invocation)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (invocation->given[setting])
            return true;
    return invocation->settings.no_env;
}

flag_list flags_of(const struct flag *table)
{
    flag_list flags = {0};
    for (; table && (table->name || table->letter); table++)
        *VECTOR_ADD(&flags) = *table;
    return flags;
}

const struct flag *flag_named(const flag_list *flags, struct text name)
{
    FOR_EACH(flag, flags)
        if (flag->name && text_is(name, flag->name))
            return flag;
    return NULL;
}

bool flag_takes_value(const struct flag *flag)
{
    return !flag->on && !flag->is_switch;
}

bool flag_apply(const struct flag *flag, struct invocation *invocation, const char *value)
{
    if (flag->choices && !is_one_of(value, flag->choices)) {
        const string_list choices = string_list_of(flag->choices);
        complain("--%s takes one of %s%s", flag->name, join(&choices, ", "),
                 did_you_mean(value, &choices));
        return false;
    }
    if (flag->client) {
        *flag->client = client_argument(value);
        return *flag->client != NULL;
    }
    if (flag->on)
        *flag->on = true;
    else if (flag->value)
        *flag->value = value;
    else if (flag->list)
        string_list_add(flag->list, value);
    else
        return flag->take ? flag->take(invocation, value)
                          : take_setting(invocation, flag->setting, value);
    return true;
}

string_list flag_names(const flag_list *flags)
{
    string_list names = {0};
    FOR_EACH(flag, flags)
        if (flag->name && !flag->is_hidden)
            string_list_add(&names, format("--%s", flag->name));
    return names;
}

static const struct option *long_options(const flag_list *flags)
{
    VECTOR(struct option) options = {0};
    FOR_EACH(flag, flags)
        if (flag->name)
            *VECTOR_ADD(&options) = (struct option){
                flag->name, flag_takes_value(flag) ? required_argument : no_argument,
                .val = FIRST_LONG_FLAG + (int)(flag - flags->items)};
    *VECTOR_ADD(&options) = (struct option){0};
    return options.items;
}

static const char *short_options(const flag_list *flags, bool ends_at_argument)
{
    const char *letters = ends_at_argument ? "+:" : ":";
    FOR_EACH(flag, flags)
        if (flag->letter)
            letters = format("%s%c%s", letters, flag->letter, flag_takes_value(flag) ? ":" : "");
    return letters;
}

static const struct flag *flag_found(const flag_list *flags, int found)
{
    FOR_EACH(flag, flags)
        if (found == flag->letter || found == FIRST_LONG_FLAG + (flag - flags->items))
            return flag;
    return NULL;
}

/* The message leaves out what follows "=", which may be a secret meant for another program. */
static void complain_of_flag(const flag_list *flags, int found, const char *word)
{
    const bool is_long = optopt == 0 || optopt >= FIRST_LONG_FLAG;
    const char *typed =
        is_long ? text_string((struct text){word, strcspn(word, "=")}) : format("-%c", optopt);
    const string_list names = flag_names(flags);
    if (found == ':')
        complain("%s needs a value", typed);
    else
        complain("%s is not an option here%s", typed, optopt ? "" : did_you_mean(typed, &names));
}

bool flags_parse(const flag_list *flags, bool ends_at_argument, int count, char **words,
                 struct invocation *invocation)
{
    const char *letters = short_options(flags, ends_at_argument);
    const struct option *names = long_options(flags);
    for (int i = count - 1; i > 0; i--)
        if (strcmp(words[i], "--") == 0)
            invocation->arguments_after_dashes = (size_t)(count - 1 - i);
    optind = 0; /* This starts getopt anew, since `setup` runs other commands. */
    for (int found; (found = getopt_long(count, words, letters, names, NULL)) != -1;) {
        const struct flag *flag = flag_found(flags, found);
        if (!flag) {
            complain_of_flag(flags, found, words[optind - 1]);
            return false;
        }
        if (!flag_apply(flag, invocation, optarg))
            return false;
    }
    for (int i = optind; i < count; i++)
        string_list_add(&invocation->arguments, words[i]);
    return true;
}

const struct client *client_argument(const char *name)
{
    const string_list names = client_names();
    const char *near = did_you_mean(name, &names);
    if (!client_named(name))
        complain("there is no client \"%s\"%s", name,
                 near[0] ? near : format("; use one of: %s", join(&names, ", ")));
    return client_named(name);
}
