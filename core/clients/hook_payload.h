/* What Hermes, Claude Code, Cursor, Codex and Gemini CLI tell their hooks. */
#pragma once

#include <jansson.h>

#include "core/state/sessions.h"

#define HOOK_PAYLOAD_FLAGS (JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK)

struct hook_event {
    const char *session_id;
    bool is_end;
    struct settings directories; /* a cwd, an override, or both */
    const char *profile;         /* that of a Hermes agent, if it names one */
};

/* False unless the payload names a valid session, and either ends it or gives a directory. */
bool hook_event_from(const json_t *payload, struct hook_event *event);
