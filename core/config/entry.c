#include "core/config/entry.h"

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

static bool has_null(const struct node *value)
{
    FOR_EACH_MEMBER(member, value)
        if (member->value->kind == NODE_NULL)
            return true;
    return node_is(value, NODE_NULL);
}

/*
 * To limit or tune a server is no review. Nor is a variable with no value: its writer meant to
 * remove or replace the inherited one, which stays.
 */
static bool is_review(const struct entry *change)
{
    const char *const *const tuning =
        NAMES("only", "clients", "tools", "includeTools", "excludeTools", "lazy", "idle_timeout",
              "timeout", "connect_timeout", "description");
    FOR_EACH_MEMBER(member, change->node)
        if (!is_one_of(text_label(member->key), tuning) &&
            !has_null(node_get(change->written, text_label(member->key))))
            return true;
    return false;
}

bool entry_is_only_inherited(const struct entry *entry)
{
    for (const struct entry *change = entry->change; change; change = change->change)
        if (!change->source->is_inherited && !change->source->is_project && is_review(change))
            return false;
    return entry->source->is_inherited;
}
