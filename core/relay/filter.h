/* An entry's `tools` filter, applied to messages. */
#pragma once

#include "core/start/start_record.h"
#include "core/relay/message.h"

bool filter_is_set(const struct tool_filter *filter);
bool filter_pattern_matches(const char *pattern, const char *tool);
bool filter_allows(const struct tool_filter *filter, const char *tool);

/* Whether the message calls a tool that the filter hides. */
bool filter_forbids(const struct tool_filter *filter, const struct message *message);

/* An answer to tools/list without the hidden tools. */
struct message filter_tool_list(const struct tool_filter *filter, const struct message *answer);
