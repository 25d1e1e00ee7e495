#include "core/config/entry.h"

#include "core/base/spelling.h"

void entry_report(struct findings *findings, const struct entry *entry, unsigned line,
                  enum finding_kind kind, const char *message, const char *cure)
{
    const struct position at = {entry->at.file, line ? line : entry->at.line};
    findings_add(findings, (struct finding){kind, at, message, cure, entry->label});
}

enum truth truth_of(struct text value)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (enum truth truth = SAYS_NO; truth <= SAYS_YES; truth++)
            if (text_is_any_case(text_trim(value), words[i][truth]))
                return truth;
    return SAYS_NEITHER;
}

bool entry_is_switched_off(const struct entry *entry)
{
    return entry->is_off || truth_of(node_text(node_get(entry->node, "enabled"))) == SAYS_NO ||
           truth_of(node_text(node_get(entry->node, "disabled"))) == SAYS_YES;
}

bool entry_may_only_narrow(const struct entry *entry, const struct entry *change)
{
    return change->source->is_project && !entry->source->is_project;
}

/*
 * Whether the variable has no value, or a new name that is nearly an inherited one. Its writer then
 * meant to remove or replace an inherited variable, which stays.
 */
static bool is_mistyped(const struct member *variable, const struct node *inherited)
{
    if (!node_get(inherited, text_label(variable->key)))
        FOR_EACH_MEMBER(other, inherited)
            if (is_one_typo_away(variable->key, other->key))
                return true;
    return variable->value->kind == NODE_NULL;
}

/* The keys that count are listed, since those that only limit or tune have many spellings. */
static bool is_review(const struct member *setting, const struct entry *entry)
{
    const char *key = text_label(setting->key);
    if (is_one_of(key, NAMES("enabled", "disabled", "bridge")))
        return truth_of(node_text(setting->value)) != SAYS_NEITHER;
    if (!is_one_of(key, NAMES("env", "environment")) || setting->value->kind != NODE_MAP)
        return false;
    FOR_EACH(variable, &setting->value->members)
        if (is_mistyped(variable, node_get(entry->node, "env")))
            return false;
    return true;
}

bool entry_is_only_inherited(const struct entry *entry)
{
    for (const struct entry *change = entry->change; change; change = change->change)
        if (!change->source->is_inherited && !change->source->is_project)
            FOR_EACH_MEMBER(setting, change->written)
                if (is_review(setting, entry))
                    return false;
    return entry->source->is_inherited;
}
