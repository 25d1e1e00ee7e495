#include "core/resolve/layers.h"

#include "core/clients/exec_call.h"
#include "core/base/spelling.h"
#include "core/resolve/client_keys.h"
#include "core/resolve/entry_search.h"
#include "core/resolve/near_keys.h"
#include "core/resolve/shape.h"

static bool has_switch(const struct entry *entry)
{
    return entry->is_off || node_get(entry->node, "enabled") || node_get(entry->node, "disabled");
}

const struct entry *entry_deciding_switch(const struct entry *entry)
{
    const struct entry *last = NULL;
    for (; entry; entry = entry->change)
        last = has_switch(entry) ? entry : last;
    return last;
}

static bool may_change(const struct source *source, const struct dialect_key *keys, struct text key)
{
    for (; keys && keys->path; keys++) {
        struct text path = text_of(keys->path);
        const struct role_traits *traits = role_traits(keys->role);
        if ((traits->is_changeable || (traits->is_users_choice && !source->is_project)) &&
            text_equals(text_take_until(&path, '/'), key))
            return true;
    }
    return false;
}

/* Any other key may be a misspelt "command", and then the earlier server is not what is meant. */
static bool is_change(const struct entry *entry)
{
    if (entry->node->kind != NODE_MAP || entry->node->members.count == 0)
        return false;
    const struct dialect *dialect = entry->dialect;
    FOR_EACH(member, &entry->node->members)
        if (!may_change(entry->source, dialect->keys, member->key) &&
            !may_change(entry->source, portable_dialect.keys, member->key) &&
            !text_is(member->key, "environment") &&
            !(dialect->own_keys && is_one_of(text_label(member->key), dialect->own_keys)))
            return false;
    return true;
}

/* A rule holds for every profile, so it may well name a server that this one lacks. */
static void report_if_misspelt(const struct table *by_name, const struct entry *entry,
                               struct findings *findings)
{
    for (void *at = table_first(by_name); at; at = table_next(by_name, at))
        if (is_one_typo_away(entry->name, table_key(at))) {
            findings_add(findings,
                         entry_finding(entry, 0, "unknown-key",
                                       format("there is no such server; did you mean \"%s\"?",
                                              text_label(table_key(at))),
                                       "correct the name in this rule"));
            return;
        }
}

/* Such an entry would hide the very server that it calls, and then start itself without end. */
static bool is_ours(const struct entry *entry, struct findings *findings)
{
    struct exec_call call;
    if (!exec_call_in(entry->node, &call) ||
        !(call.client || (text_is(entry->name, call.server) &&
                          (exec_call_is_plain(&call) || entry->source->is_project))))
        return false;
    struct finding note =
        entry_finding(entry, 0, "linked-entry", "passed over: it only calls mcpconf exec",
                      "the server that it calls belongs in mcpconf.yaml");
    note.level = LEVEL_NOTE;
    findings_add(findings, note);
    return true;
}

static void lay_over(struct table *by_name, struct entry *entry, struct findings *findings)
{
    struct entry *last = table_get(by_name, entry->name);
    if (!last && entry->source->is_switches) {
        report_if_misspelt(by_name, entry, findings);
        return;
    }
    if (!last || !is_change(entry)) {
        table_put(by_name, entry->name, entry);
        return;
    }
    while (last->change)
        last = (struct entry *)last->change;
    last->change = entry;
}

static void judge(struct entry *entry, enum shape shape, struct findings *findings)
{
    const struct entry *decider = entry_deciding_switch(entry);
    if (decider && entry_is_switched_off(decider)) {
        entry->status = SERVER_DISABLED;
        return;
    }
    for (struct entry *layer = entry; layer; layer = (struct entry *)layer->change) {
        struct fault fault;
        if (layer->node->kind == NODE_MAP)
            near_keys_report(layer, findings);
        if (shape_normalise(layer->node, layer == entry ? shape : SHAPE_CHANGE, &layer->node,
                            &fault))
            continue;
        entry->status = SERVER_MALFORMED;
        struct finding finding = entry_finding(layer, fault.line, "malformed-server",
                                               format("left out: %s", fault.cause), fault.cure);
        finding.fails_strict = true;
        findings_add(findings, finding);
        return;
    }
}

entry_list entries_collect(const source_list *sources, const struct workspace *workspace,
                           struct files *files, struct findings *findings)
{
    struct table by_name = {0};
    FOR_EACH(source, sources) {
        struct source_reader reader = {
            .source = source, .workspace = workspace, .files = files, .findings = findings};
        find_entries(&reader);
        FOR_EACH(entry, &reader.entries)
            if (!is_ours(*entry, findings))
                lay_over(&by_name, *entry, findings);
    }

    entry_list entries = {0};
    for (void *at = table_first(&by_name); at; at = table_next(&by_name, at)) {
        struct entry *entry = table_value(at);
        judge(entry, SHAPE_WHOLE, findings);
        client_keys_check(entry, findings);
        *VECTOR_ADD(&entries) = entry;
    }
    return entries;
}

entry_list entries_of_source(const struct source *source, const char *workspace,
                             struct files *files)
{
    struct findings findings = {.unlisted = 0};
    struct source_reader reader = {.source = source,
                                   .workspace = &(struct workspace){workspace},
                                   .files = files,
                                   .findings = &findings};
    find_entries(&reader);
    FOR_EACH(entry, &reader.entries)
        judge(*entry, is_change(*entry) ? SHAPE_CHANGE : SHAPE_WHOLE, &findings);
    return reader.entries;
}
