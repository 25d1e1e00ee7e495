#include "core/clients/tool_filter.h"

#include <fnmatch.h>

#include "core/base/json.h"
#include "core/base/table.h"

bool tool_pattern_matches(const char *pattern, const char *tool)
{
    return fnmatch(pattern, tool, FNM_NOESCAPE) == 0;
}

static bool any_matches(const string_list *patterns, const char *tool)
{
    FOR_EACH(pattern, patterns)
        if (tool_pattern_matches(*pattern, tool))
            return true;
    return false;
}

bool tool_filter_is_set(const struct tool_filter *filter)
{
    return filter->includes.count > 0 || filter->exclude.count > 0;
}

bool tool_filter_allows(const struct tool_filter *filter, const char *tool)
{
    FOR_EACH(include, &filter->includes)
        if (!any_matches(include, tool))
            return false;
    return !any_matches(&filter->exclude, tool);
}

static bool is_pattern(const char *name)
{
    return strpbrk(name, "*?[") != NULL;
}

static json_t *names_in(const struct part *part, enum policy policy)
{
    json_t *printed = part ? value_print(part->value, policy) : NULL;
    return json_is_string(printed) ? json_pack("[O]", printed) : printed;
}

/*
 * A later filter replaces an earlier one. But those for one client, and those that a project sets,
 * hold beside the others. So this gives the last filter of one such group.
 */
static const struct part *last_part(const struct server *server, enum role role,
                                    const struct client *client, bool only_narrows)
{
    const struct part *last = NULL;
    FOR_EACH(part, &server->parts)
        if (part->role == role && part->client == client && part->only_narrows == only_narrows)
            last = part;
    return last;
}

static void narrow(struct tool_filter *filter, const json_t *only, const json_t *without)
{
    const string_list included = json_strings(only);
    if (only && !string_list_has(&included, "*"))
        *VECTOR_ADD(&filter->includes) = included;
    string_list_add_all(&filter->exclude, json_strings(without));
}

static void narrow_by_parts(struct tool_filter *filter, const struct server *server,
                            const struct client *client, bool only_narrows, enum policy policy)
{
    const struct part *only = last_part(server, ROLE_ONLY_TOOLS, client, only_narrows);
    const struct part *without = last_part(server, ROLE_WITHOUT_TOOLS, client, only_narrows);
    const bool is_cancelled = !client && only && without && only->dialect->include_wins &&
                              only->parent && only->parent == without->parent;
    narrow(filter, names_in(only, policy), is_cancelled ? NULL : names_in(without, policy));
}

struct tool_filter tool_filter_of(const struct server *server, const struct client *client,
                                  enum policy policy)
{
    struct tool_filter filter = {0};
    for (int only_narrows = false; only_narrows <= true; only_narrows++) {
        narrow_by_parts(&filter, server, NULL, only_narrows, policy);
        if (client)
            narrow_by_parts(&filter, server, client, only_narrows, policy);
    }
    for (const struct entry *entry = server->entry; entry; entry = entry->change)
        narrow(&filter, entry->only_tools, entry->without_tools);
    return filter;
}

/* Two patterns that differ may overlap, but are taken not to. That errs towards fewer tools. */
static bool covers(const string_list *patterns, const char *name)
{
    return is_pattern(name) ? string_list_has(patterns, name) : any_matches(patterns, name);
}

static string_list common_names(const string_list *names, const string_list *others)
{
    string_list common = {0};
    FOR_EACH(name, names)
        if (covers(others, *name))
            string_list_add(&common, *name);
    FOR_EACH(name, others)
        if (covers(names, *name))
            string_list_add(&common, *name);
    return string_list_unique(&common);
}

bool tool_names_have_pattern(const json_t *names)
{
    FOR_EACH_JSON(name, names)
        if (is_pattern(json_text(name.value).data))
            return true;
    return false;
}

struct tool_lists tool_lists_of(const struct server *server, const struct client *client,
                                enum policy policy)
{
    const struct tool_filter filter = tool_filter_of(server, client, policy);
    struct tool_lists flat = {NULL,
                              filter.exclude.count ? json_from_strings(&filter.exclude) : NULL};
    FOR_EACH(include, &filter.includes) {
        const string_list before = json_strings(flat.only);
        const string_list common = flat.only ? common_names(&before, include) : *include;
        flat.is_stricter |= tool_names_have_pattern(flat.only) &&
                            tool_names_have_pattern(json_from_strings(include));
        flat.only = json_from_strings(&common);
    }
    if (string_list_has(&filter.exclude, "*"))
        flat.only = json_array();
    return flat;
}

json_t *tool_lists_allowed(struct tool_lists lists)
{
    const string_list excluded = json_strings(lists.without);
    json_t *names = json_array();
    FOR_EACH_JSON(name, lists.only)
        if (!covers(&excluded, json_text(name.value).data))
            json_array_append(names, name.value);
    return names;
}

void tool_lists_restore(const struct server *server, enum policy policy, json_t *entry)
{
    bool is_narrowed = false;
    for (const struct entry *layer = server->entry->change; layer; layer = layer->change)
        is_narrowed |= entry_may_only_narrow(server->entry, layer);
    if (!is_narrowed || (!last_part(server, ROLE_ONLY_TOOLS, NULL, false) &&
                         !last_part(server, ROLE_WITHOUT_TOOLS, NULL, false)))
        return;
    const struct tool_lists both = tool_lists_of(server, NULL, policy);
    /* The user's keys are put last, so their form wins if one file has a list and one a map. */
    for (size_t i = server->parts.count; i-- > 0;) {
        const struct part *part = &server->parts.items[i];
        if (!part->client && part->role == ROLE_WITHOUT_TOOLS)
            json_put(part_holder(entry, part), part->value->key,
                     both.without ? both.without : json_array());
        else if (!part->client && part->role == ROLE_ONLY_TOOLS && both.only)
            json_put(part_holder(entry, part), part->value->key, tool_lists_allowed(both));
    }
}
