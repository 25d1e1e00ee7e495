#include "core/relay/filter.h"

#include <fnmatch.h>

bool filter_is_set(const struct tool_filter *filter)
{
    return filter->has_include || filter->exclude.count > 0;
}

bool filter_pattern_matches(const char *pattern, const char *tool)
{
    return fnmatch(pattern, tool, FNM_NOESCAPE) == 0;
}

static bool any_matches(const string_list *patterns, const char *tool)
{
    FOR_EACH(pattern, patterns)
        if (filter_pattern_matches(*pattern, tool))
            return true;
    return false;
}

bool filter_allows(const struct tool_filter *filter, const char *tool)
{
    return (!filter->has_include || any_matches(&filter->include, tool)) &&
           !any_matches(&filter->exclude, tool);
}

/* A name that is no string, or holds a NUL, cannot be matched, so it does not pass. */
static bool has_allowed_name(struct text object, void *filter)
{
    const struct text name = span_member(object, "name");
    const struct text tool = span_string(name);
    return span_is_string(name) && !memchr(tool.data, '\0', tool.size) &&
           filter_allows(filter, text_string(tool));
}

bool filter_forbids(const struct tool_filter *filter, const struct message *message)
{
    return filter_is_set(filter) && message_calls(message, "tools/call") &&
           !has_allowed_name(message->params, (void *)filter);
}

struct message filter_tool_list(const struct tool_filter *filter, const struct message *answer)
{
    return filter_is_set(filter) ? message_keep_tools(answer, has_allowed_name, (void *)filter)
                                 : *answer;
}
