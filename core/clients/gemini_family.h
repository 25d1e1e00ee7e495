/* What Gemini CLI shares with Qwen Code, which was forked from it. */
#pragma once

#include "core/clients/client.h"

extern const struct dialect_key gemini_keys[];
extern const char *const gemini_own_keys[];
extern const char *const gemini_login_keys[];

/* Switches the entry off if mcp.excluded names it, or mcp.allowed does not. */
void gemini_apply_lists(const struct source_reader *reader, struct entry_draft *draft);

/* ${extensionPath} in an extension's manifest. */
const char *gemini_extension_folder(const struct source *source, struct files *files,
                                    const struct token *reference);

/* Neither starts a login unless told to. */
void gemini_enable_login(const struct translation *translation, json_t *entry);
