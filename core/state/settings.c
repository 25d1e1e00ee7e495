#include "core/state/settings.h"

#include <errno.h>
#include <limits.h>

#include "core/base/limits.h"

enum { LONGEST_PROFILE_NAME = 64 };

static bool is_path(struct text value)
{
    /* A folder's name may hold a newline, but "\n/" is far more likely a second path. */
    return text_starts_with(value, "/") && value.size < PATH_MAX && !text_contains(value, "\n/");
}

static bool is_path_or_in_home(struct text value)
{
    return text_is(value, "~") || is_path(text_after(value, text_starts_with(value, "~/")));
}

/* An empty result is a blank line. */
static struct text take_line(struct text *lines)
{
    struct text line = text_take_until(lines, '\n');
    line.size -= text_ends_with(line, "\r");
    return text_trim(line).size > 0 ? line : text_of("");
}

static bool is_path_list(struct text lines)
{
    while (lines.size > 0) {
        const struct text line = take_line(&lines);
        if (line.size > 0 && !is_path(line))
            return false;
    }
    return true;
}

bool profile_name_is_valid(struct text name)
{
    return name.size <= LONGEST_PROFILE_NAME && text_span(name, ASCII_LOWER ASCII_DIGITS) > 0 &&
           text_span(name, ASCII_LOWER ASCII_DIGITS "_-") == name.size;
}

static const struct {
    const char *name;
    bool (*is_valid)(struct text value);
} kinds[SETTING_COUNT] = {
    [SETTING_CWD] = {"cwd", is_path},
    [SETTING_OVERRIDE] = {"override", is_path_or_in_home},
    [SETTING_PROFILE] = {"profile", profile_name_is_valid},
    [SETTING_SOURCES] = {"sources", is_path_list},
    [SETTING_ENV_FILES] = {"env-files", is_path_list},
};

const char *setting_name(enum setting setting)
{
    return kinds[setting].name;
}

int settings_set(struct settings *settings, enum setting setting, struct text value)
{
    if (setting == SETTING_PROFILE)
        settings->profile_is_implicit = false;
    if (text_span(value, "\r\n") == value.size) {
        settings->value[setting] = NULL;
        return 0;
    }
    if (value.size > LIMIT_SETTING_BYTES || memchr(value.data, '\0', value.size) ||
        !kinds[setting].is_valid(value))
        return -EINVAL;
    settings->value[setting] = text_string(value);
    return 0;
}

const char *settings_file_content(const struct settings *settings, enum setting setting)
{
    return settings->value[setting] ? format("%s\n", settings->value[setting]) : "";
}

int settings_write(struct settings *settings, enum setting setting, size_t offset,
                   struct text written)
{
    struct text kept = text_of(settings_file_content(settings, setting));
    if (offset < kept.size)
        kept.size = offset;
    if (offset == 0)
        text_skip(&written, "\xef\xbb\xbf");

    struct buffer content = {0};
    buffer_add(&content, kept);
    buffer_add(&content, written);
    struct text value = buffer_text(&content);
    value.size -= text_ends_with(value, "\r\n") ? 2 : text_ends_with(value, "\n");
    return settings_set(settings, setting, value);
}

string_list settings_paths(const struct settings *settings, enum setting setting)
{
    string_list paths = {0};
    struct text lines = text_of(settings->value[setting] ? settings->value[setting] : "");
    while (lines.size > 0) {
        const struct text line = take_line(&lines);
        if (line.size > 0)
            string_list_add(&paths, text_string(line));
    }
    return paths;
}

void settings_fall_back(struct settings *settings, const struct settings *fallback)
{
    if (!settings->value[SETTING_PROFILE])
        settings->profile_is_implicit = fallback->profile_is_implicit;
    if (!settings->inherited_profile)
        settings->inherited_profile = fallback->inherited_profile;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!settings->value[setting])
            settings->value[setting] = fallback->value[setting];
    settings->no_env |= fallback->no_env;
}

struct settings settings_inheritance(const struct settings *settings)
{
    struct settings inherited = *settings;
    inherited.value[SETTING_CWD] = inherited.value[SETTING_OVERRIDE] = NULL;
    inherited.no_env = inherited.profile_is_implicit = false;
    if (settings->profile_is_implicit) {
        inherited.inherited_profile = settings->value[SETTING_PROFILE];
        inherited.value[SETTING_PROFILE] = NULL;
    }
    return inherited;
}
