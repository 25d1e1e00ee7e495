/* What OpenCode shares with Kilo, which was forked from it. */
#pragma once

#include "core/clients/client.h"

extern const struct dialect_key opencode_keys[];
extern const char *const opencode_commands[];

/* The two write an entry alike, and differ only in the file that they create for it. */
#define OPENCODE_USER_ENTRY(new_file, new_skeleton)                                                \
    {                                                                                              \
        .file = (new_file), .skeleton = (new_skeleton), .env_key = "environment",                  \
        .has_command_list = true, .local_type = "local", .http_type = "remote",                    \
        .sse_type = "remote", .switch_key = "enabled", .reference = "{env:%s}",                    \
        .environment = PASSES_ALL,                                                                 \
    }

/* Reads the rules at the top of the file that deny tools. */
void opencode_apply_rules(const struct source_reader *reader, struct entry_draft *draft);

/* How the names of a server's tools start. */
const char *opencode_tool_prefix(struct text name);

json_t *opencode_translate(const struct translation *translation);
int opencode_print(const char *schema, json_t *file, struct text *printed);

/* Each of the two names its variables and files after its own program. */
void opencode_plan(struct launch *launch);
