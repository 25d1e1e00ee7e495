#include "cli/options.h"

#include <getopt.h>

#include "cli/messages.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/state/sessions.h"

static const struct option long_options[] = {
    {"cwd", required_argument, NULL, FLAG_CWD},
    {"override", required_argument, NULL, FLAG_OVERRIDE},
    {"profile", required_argument, NULL, FLAG_PROFILE},
    {"source", required_argument, NULL, FLAG_SOURCE},
    {"env-file", required_argument, NULL, FLAG_ENV_FILE},
    {"no-env", no_argument, NULL, FLAG_NO_ENV},
    {"session", required_argument, NULL, FLAG_SESSION},
    {"client", required_argument, NULL, FLAG_CLIENT},
    {"redact", no_argument, NULL, FLAG_REDACT},
    {"json", no_argument, NULL, FLAG_JSON},
    {"strict", no_argument, NULL, FLAG_STRICT},
    {"revoke", no_argument, NULL, FLAG_REVOKE},
    {"show", no_argument, NULL, FLAG_SHOW},
    {"list", no_argument, NULL, FLAG_LIST},
    {"launch", no_argument, NULL, FLAG_LAUNCH},
    {"remove", no_argument, NULL, FLAG_REMOVE},
    {"with", required_argument, NULL, FLAG_WITH},
    {"headers", required_argument, NULL, FLAG_HEADERS},
    {"here", no_argument, NULL, FLAG_HERE},
    {"store", required_argument, NULL, FLAG_STORE},
    {"env", required_argument, NULL, FLAG_ENV},
    {"header", required_argument, NULL, FLAG_HEADER},
    {"url", required_argument, NULL, FLAG_URL},
    {"dry-run", no_argument, NULL, FLAG_DRY_RUN},
    {"yes", no_argument, NULL, FLAG_YES},
    {"clean", no_argument, NULL, FLAG_CLEAN},
    {"clear", no_argument, NULL, FLAG_CLEAR},
    {"timeout", required_argument, NULL, FLAG_TIMEOUT},
    {"foreground", no_argument, NULL, FLAG_FOREGROUND},
    {"help", no_argument, NULL, FLAG_HELP},
    {0},
};

const char *argument_path(const struct invocation *invocation, const char *path)
{
    const struct process_env *here = &invocation->process;
    /* The shell leaves the ~ in --source=~/x alone. */
    return path_from(here->directory, path_expand_home(path, environment_home(&here->environment)));
}

/* An empty value unsets, which `session set` uses to clear a setting. */
static bool take_setting(struct invocation *invocation, enum setting setting, const char *value)
{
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

static bool take_mount_options(struct invocation *invocation, const char *list);

static bool take_flag(struct invocation *invocation, unsigned flag, const char *value)
{
    invocation->given |= flag;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (flag == 1U << setting)
            return take_setting(invocation, setting, value);
    if (flag == FLAG_OPTION)
        return take_mount_options(invocation, value);
    if (flag == FLAG_NO_ENV)
        invocation->settings.no_env = true;
    if (flag == FLAG_HEADERS)
        invocation->host_mark = value;
    if (flag == FLAG_WITH) {
        /* For our own use only: the server's environment stays as it is. */
        struct text assigned = text_of(value);
        const struct text name = text_take_until(&assigned, '=');
        table_put(&invocation->process.environment.values, name, text_string(assigned));
    }
    if (flag == FLAG_STORE)
        invocation->store = value;
    if (flag == FLAG_URL)
        invocation->url = value;
    if (flag == FLAG_TIMEOUT)
        invocation->timeout = value;
    if (flag == FLAG_ENV || flag == FLAG_HEADER)
        string_list_add(flag == FLAG_ENV ? &invocation->env : &invocation->headers, value);
    if (flag == FLAG_CLIENT)
        invocation->client = value;
    if (flag == FLAG_SESSION)
        invocation->session = value;
    return flag != FLAG_SESSION || check_session_id(value);
}

/*
 * The generic options of mount(8) that libfuse does not get: most versions refuse most of them,
 * and none has a use here. ro, noexec, sync and their like pass, and take effect.
 */
static bool is_dropped(struct text name)
{
    static const char *const for_mount_8[] = {
        "",        "defaults", "auto",    "noauto", "nofail",  "_netdev",
        "comment", "helper",   "uhelper", "user",   "nouser",  "users",
        "nousers", "owner",    "noowner", "group",  "nogroup", NULL};
    static const char *const about_times[] = {
        "atime",       "diratime",      "nodiratime", "relatime",   "norelatime",
        "strictatime", "nostrictatime", "lazytime",   "nolazytime", NULL};
    /* nosymfollow would break `self`. */
    static const char *const others[] = {"dev",       "suid",        "iversion", "noiversion",
                                         "mand",      "nomand",      "silent",   "loud",
                                         "symfollow", "nosymfollow", NULL};
    const char *word = text_string(name);
    return is_one_of(word, for_mount_8) || is_one_of(word, about_times) ||
           is_one_of(word, others) || text_starts_with(name, "x-") || text_starts_with(name, "X-");
}

/* A value in double quotes may hold commas, as in comment="a, b". */
static struct text take_mount_option(struct text *list)
{
    const char *start = list->data;
    struct text value = text_after(*list, text_span_until(*list, "=,"));
    if (text_skip(&value, "=\"") && text_contains(value, "\"")) {
        text_take_until(&value, '"');
        *list = value;
    }
    return text_between(start, text_end(text_take_until(list, ',')));
}

/* As in fstab, where -o profile=work is the only way to say --profile work. */
static bool take_mount_options(struct invocation *invocation, const char *list)
{
    for (struct text rest = text_of(list); rest.size > 0;) {
        struct text value = take_mount_option(&rest);
        const char *option = text_string(value);
        const struct text name = text_take_until(&value, '=');
        const struct option *known = long_options;
        while (known->name &&
               !((known->val & (FLAGS_INPUTS | FLAG_SESSION)) && text_is(name, known->name)))
            known++;
        if (known->name && !take_flag(invocation, (unsigned)known->val, text_string(value)))
            return false;
        if (!known->name && !is_dropped(name))
            string_list_add(&invocation->fuse_options, option);
    }
    return true;
}

static const struct {
    char letter;
    enum flag flag;
} letters[] = {{'f', FLAG_FOREGROUND}, {'o', FLAG_OPTION}, {'h', FLAG_HELP},
               {'e', FLAG_ENV},        {'H', FLAG_HEADER}, {'y', FLAG_YES}};

static unsigned flag_for(int letter)
{
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (letters[i].letter == letter)
            return letters[i].flag;
    return 0;
}

/* Only the command's own, so that another command's flag never makes an abbreviation ambiguous. */
static const struct option *options_among(unsigned allowed)
{
    struct option *own = arena_alloc(sizeof long_options);
    size_t count = 0;
    for (const struct option *option = long_options; option->name; option++)
        if ((unsigned)option->val & allowed)
            own[count++] = *option;
    return own;
}

/* Without what follows "=", which may be a secret meant for another program. */
static void complain_of_flag(int found, const char *word, unsigned allowed)
{
    const int letter = found == '?' || found == ':' ? optopt : found;
    const bool is_long =
        text_starts_with(text_of(word), "--") && (letter == 0 || !(letter & (letter - 1)));
    const char *flag =
        is_long ? text_string((struct text){word, strcspn(word, "=")}) : format("-%c", letter);
    const string_list names = options_names(allowed);
    if (found == ':')
        complain("%s needs a value", flag);
    else
        complain("%s is not an option here%s", flag, letter == 0 ? did_you_mean(flag, &names) : "");
}

bool options_parse(int count, char **words, unsigned allowed, enum flags_end end,
                   struct invocation *invocation)
{
    allowed |= FLAG_HELP;
    const struct option *own = options_among(allowed);
    for (;;) {
        int long_index = -1;
        const int found =
            getopt_long(count, words, end == FLAGS_END_AT_COMMAND ? "+:fho:e:H:y" : ":fho:e:H:y",
                        own, &long_index);
        if (found == -1)
            break;
        const unsigned flag = long_index >= 0 ? (unsigned)found : flag_for(found);
        if (!(flag & allowed)) {
            complain_of_flag(found, words[optind - 1], allowed);
            return false;
        }
        if (!take_flag(invocation, flag, optarg ? optarg : ""))
            return false;
    }
    for (int i = optind; i < count; i++)
        string_list_add(&invocation->arguments, words[i]);
    return true;
}

string_list options_names(unsigned flags)
{
    string_list names = {0};
    for (const struct option *option = long_options; option->name; option++)
        if ((unsigned)option->val & flags & ~(unsigned)(FLAG_WITH | FLAG_HEADERS))
            string_list_add(&names, format("--%s", option->name));
    return names;
}
