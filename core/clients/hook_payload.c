#include "core/clients/hook_payload.h"

#include "core/base/json.h"

/* The events that end a session. Hermes's on_session_end is none: it fires after every turn. */
static const char *const true_ends[] = {"SessionEnd", "sessionEnd", "on_session_finalize", NULL};

static void take_directory(struct hook_event *event, enum setting setting, const json_t *path)
{
    if (text_starts_with(json_text(path), "/"))
        settings_set(&event->directories, setting, json_text(path));
}

/* Hermes's cwd is its process's. The agent's own shows only in the result of a terminal call. */
static void take_from_hermes(const json_t *payload, struct hook_event *event)
{
    take_directory(event, SETTING_OVERRIDE, json_object_get(payload, "cwd"));

    /* Hermes says "custom" for a home folder that is no profile. */
    const struct text profile = json_text(json_object_get(payload, "profile"));
    if (profile_name_is_valid(profile) && !text_is(profile, "custom"))
        event->profile = profile.data;

    const json_t *workdir = json_object_get(json_object_get(payload, "tool_input"), "workdir");
    if (!text_is(json_text(json_object_get(payload, "tool_name")), "terminal") ||
        json_text(workdir).size > 0)
        return;
    const json_t *result = json_object_get(json_object_get(payload, "extra"), "result");
    if (json_is_string(result))
        result =
            json_loadb(json_text(result).data, json_text(result).size, HOOK_PAYLOAD_FLAGS, NULL);
    take_directory(event, SETTING_CWD, json_object_get(result, "cwd"));
}

bool hook_event_from(const json_t *payload, struct hook_event *event)
{
    const struct text id = json_text(json_object_get(payload, "session_id"));
    if (strlen(id.data) != id.size || !session_id_is_valid(id.data))
        return false;
    const char *name = json_text(json_object_get(payload, "hook_event_name")).data;
    *event = (struct hook_event){id.data, .is_end = is_one_of(name, true_ends)};
    /* Only Hermes has underscores in the names of its events. */
    if (strchr(name, '_')) {
        take_from_hermes(payload, event);
    } else {
        /* A later key tells more than an earlier one. Claude Code's CwdChanged has new_cwd. */
        take_directory(event, SETTING_CWD, json_object_get(payload, "cwd"));
        take_directory(event, SETTING_CWD, json_object_get(payload, "new_cwd"));
        take_directory(event, SETTING_CWD,
                       json_array_get(json_object_get(payload, "workspace_roots"), 0));
    }
    const char *const *directories = event->directories.value;
    return event->is_end || directories[SETTING_CWD] || directories[SETTING_OVERRIDE];
}
