#include "core/clients/hook_payload.h"
#include "core/state/sessions.h"
#include "tests/fuzz/harness.h"

void fuzz(struct text input)
{
    struct hook_event event;
    if (!hook_event_from(json_loadb(input.data, input.size, HOOK_PAYLOAD_FLAGS, NULL), &event))
        return;
    REQUIRE(session_id_is_valid(event.session_id));
    struct session session = {.settings = event.directories};
    session.settings.value[SETTING_PROFILE] = event.profile;
    REQUIRE(session_decode(session_encode(&session), &session) == 0);
}
