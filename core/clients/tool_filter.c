#include "core/clients/tool_filter.h"

#include <fnmatch.h>

#include "core/base/json.h"

static bool is_pattern(const json_t *name)
{
    return strpbrk(json_text(name).data, "*?[") != NULL;
}

static bool lists(const json_t *names, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

/* Two patterns that differ may overlap, but are taken not to. That errs towards fewer tools. */
static bool covers(const json_t *patterns, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(patterns) && !is_pattern(name); i++)
        if (fnmatch(json_text(json_array_get(patterns, i)).data, json_text(name).data, 0) == 0)
            return true;
    return lists(patterns, name);
}

static void add_covered(json_t *common, const json_t *names, const json_t *patterns)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        if (covers(patterns, name) && !lists(common, name))
            json_array_append(common, name);
    }
}

/* NULL stands for all names. */
static json_t *common_names(json_t *names, json_t *others)
{
    if (!names || !others)
        return names ? names : others;
    json_t *common = json_array();
    add_covered(common, names, others);
    add_covered(common, others, names);
    return common;
}

static json_t *names_in(const struct part *part, enum policy policy)
{
    json_t *printed = part ? value_print(part->value, policy) : NULL;
    return json_is_string(printed) ? json_pack("[O]", printed) : printed;
}

/* The last part of the role among those of one origin, since that replaces the earlier ones. */
static const struct part *last_part(const struct server *server, enum role role,
                                    const struct client *client, bool only_narrows)
{
    const struct part *last = NULL;
    FOR_EACH(part, &server->parts)
        if (part->role == role && part->client == client && part->only_narrows == only_narrows)
            last = part;
    return last;
}

static void narrow(struct tool_lists *so_far, json_t *only, json_t *without)
{
    so_far->only = common_names(so_far->only, lists(only, json_string("*")) ? NULL : only);
    json_array_extend(so_far->without, without);
}

static void narrow_by_parts(struct tool_lists *so_far, const struct server *server,
                            const struct client *client, bool only_narrows, enum policy policy)
{
    const struct part *only = last_part(server, ROLE_ONLY_TOOLS, client, only_narrows);
    const struct part *without = last_part(server, ROLE_WITHOUT_TOOLS, client, only_narrows);
    const bool is_cancelled = !client && only && without && only->dialect->include_wins &&
                              only->parent && only->parent == without->parent;
    narrow(so_far, names_in(only, policy), is_cancelled ? NULL : names_in(without, policy));
}

struct tool_lists tool_lists_of(const struct server *server, const struct client *client,
                                enum policy policy)
{
    struct tool_lists found = {NULL, json_array()};
    for (int only_narrows = false; only_narrows <= true; only_narrows++) {
        narrow_by_parts(&found, server, NULL, only_narrows, policy);
        if (client)
            narrow_by_parts(&found, server, client, only_narrows, policy);
    }
    for (const struct entry *entry = server->entry; entry; entry = entry->change)
        narrow(&found, entry->only_tools, entry->without_tools);
    if (lists(found.without, json_string("*")))
        found.only = json_array();
    return (struct tool_lists){found.only, json_array_size(found.without) ? found.without : NULL};
}

bool tool_names_have_pattern(const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (is_pattern(json_array_get(names, i)))
            return true;
    return false;
}

bool client_expresses_filter(const struct client *client, struct tool_lists lists)
{
    const unsigned abilities = client->format.abilities;
    /* To some clients an empty list means all tools. */
    return (!lists.only || (json_array_size(lists.only) > 0 && (abilities & CAN_ONLY_TOOLS))) &&
           (!lists.without || (abilities & CAN_WITHOUT_TOOLS)) &&
           !tool_names_have_pattern(lists.only) && !tool_names_have_pattern(lists.without);
}

static bool is_shared_filter(const struct part *part)
{
    return (part->role == ROLE_ONLY_TOOLS || part->role == ROLE_WITHOUT_TOOLS) && !part->client;
}

static void put_at_part(json_t *entry, const struct part *part, json_t *names)
{
    const char *outer = part->parent ? text_string(part->parent->key) : NULL;
    if (outer && !json_is_object(json_object_get(entry, outer)))
        json_object_set(entry, outer, json_object());
    json_put(outer ? json_object_get(entry, outer) : entry, part->value->key, names);
}

/* To some readers an include list cancels the exclude list, so it may hold no excluded tool. */
static json_t *not_excluded(struct tool_lists lists)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(lists.only); i++)
        if (!covers(lists.without, json_array_get(lists.only, i)))
            json_array_append(names, json_array_get(lists.only, i));
    return names;
}

static bool has_narrowing_layer(const struct entry *entry)
{
    for (const struct entry *layer = entry->change; layer; layer = layer->change)
        if (entry_may_only_narrow(entry, layer))
            return true;
    return false;
}

void tool_lists_restore(const struct server *server, enum policy policy, json_t *entry)
{
    if (!has_narrowing_layer(server->entry) ||
        (!last_part(server, ROLE_ONLY_TOOLS, NULL, false) &&
         !last_part(server, ROLE_WITHOUT_TOOLS, NULL, false)))
        return;
    const struct tool_lists both = tool_lists_of(server, NULL, policy);
    /* The user's keys come last, for where one file has a list and the other a map. */
    for (size_t i = server->parts.count; i-- > 0;) {
        const struct part *part = &server->parts.items[i];
        if (is_shared_filter(part) && part->role == ROLE_WITHOUT_TOOLS)
            put_at_part(entry, part, both.without ? both.without : json_array());
        else if (is_shared_filter(part) && both.only)
            put_at_part(entry, part, not_excluded(both));
    }
}
