#include "core/config/entry.h"

struct finding entry_finding(const struct entry *entry, unsigned line, const char *code,
                             const char *message, const char *cure)
{
    return (struct finding){
        .level = LEVEL_WARNING,
        .code = code,
        .at = {entry->at.file, line ? line : entry->at.line},
        .server = entry->label,
        .message = message,
        .cure = cure,
    };
}

bool switch_says_off(const char *key, struct text value)
{
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    for (const char *const *word = strcmp(key, "enabled") == 0 ? no : yes; *word; word++)
        if (text_is_any_case(text_trim(value), *word))
            return true;
    return false;
}

bool entry_is_switched_off(const struct entry *entry)
{
    const struct node *enabled = node_get(entry->node, "enabled");
    const struct node *disabled = node_get(entry->node, "disabled");
    return entry->is_off || (enabled && switch_says_off("enabled", enabled->text)) ||
           (disabled && switch_says_off("disabled", disabled->text));
}

bool entry_may_only_narrow(const struct entry *entry, const struct entry *change)
{
    return change->source->is_project && !entry->source->is_project;
}
