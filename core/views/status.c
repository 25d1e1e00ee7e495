#include "core/views/status.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/resolve/identity.h"

const char *profile_reason(const struct result *result)
{
    const struct profile *profile = &result->inputs.profile;
    if (profile->rule)
        return format("by the rule for %s", profile->rule);
    if (result->request->flags.value[SETTING_PROFILE])
        return "by --profile";
    if (is_one_of(profile->chosen_by, NAMES("setting", "outer-session")))
        return format("as the session %s has it", result->request->session_id);
    return strcmp(profile->chosen_by, "default") == 0 ? "as nothing chooses another"
                                                      : format("by %s", profile->chosen_by);
}

const char *public_server_path(const struct result *result, const struct server *server)
{
    return format("%s/public/%s", result->request->state->folder,
                  digest_of(value_text(server_value(server, ROLE_URL), POLICY_REVEAL)));
}

/* Unless a rule names a profile or the entry has `bridge`, a client uses its own login instead. */
static bool needs_login(const struct result *result, const struct server *server)
{
    return server->login == LOGIN_MISSING &&
           (server->varies_by_folder || server_part(server, ROLE_BRIDGE)) &&
           !value_needs_hiding(server_value(server, ROLE_HEADERS)) &&
           !value_needs_hiding(server_value(server, ROLE_URL)) &&
           !server_part(server, ROLE_HEADERS_HELPER) &&
           files_locate(result->files, public_server_path(result, server), &(struct file){0}) < 0;
}

/* The bridge cannot speak this transport, and a client would use one login in every folder. */
static bool is_beyond_bridge(const struct server *server)
{
    return server->varies_by_folder && !server_part(server, ROLE_BRIDGE) &&
           (server->transport == TRANSPORT_WEBSOCKET || server->transport == TRANSPORT_OTHER);
}

static bool is_lacking(const struct inputs *inputs, const struct use *use)
{
    const struct secret *secret = table_get(&inputs->secrets, text_of(use->name));
    return use->is_missing || (secret && (secret->failure || use->origin == ORIGIN_UNSET));
}

enum readiness readiness_of(const struct result *result, const struct server *server)
{
    if (server->status == SERVER_NEEDS_REVIEW)
        return NEEDS_REVIEW;
    FOR_EACH(use, &server->uses)
        if (server->status == SERVER_SERVED ? use_is_missing_secret(&result->inputs, use)
                                            : is_lacking(&result->inputs, use))
            return NEEDS_SECRET;
    if (server->status != SERVER_SERVED || is_beyond_bridge(server))
        return IS_OFF;
    return needs_login(result, server) ? NEEDS_LOGIN : IS_READY;
}

bool has_open_servers(const struct result *result)
{
    FOR_EACH(server, &result->servers) {
        const enum readiness readiness = readiness_of(result, server);
        if (readiness != IS_READY && readiness != IS_OFF)
            return true;
    }
    return false;
}

const char *setting_shown(const struct account_setting *setting)
{
    const json_t *shown = value_print(setting->value, POLICY_MASK);
    return text_label(json_is_string(shown) ? json_text(shown) : text_of(json_line(shown)));
}

/* Whether the last layer that has the setting was written for another profile. */
static bool is_inherited(const struct entry *entry, const char *setting)
{
    struct text variable = text_of(setting);
    bool is_shared = entry->source->is_inherited;
    if (text_skip(&variable, "env."))
        while ((entry = entry->change))
            if (node_get(node_get(entry->node, "env"), variable.data))
                is_shared = entry->source->is_inherited;
    return is_shared;
}

/* The identity rules have listed them already for a server that is left out. */
static account_setting_list settings_of(const struct result *result, const struct server *server)
{
    if (server->status != SERVER_SERVED)
        return server->settings;
    account_setting_list settings =
        account_settings_of(server, environment_home(&result->request->process.environment));
    if (server->env_file && !path_is_within(server->env_file, result->inputs.workspace.path)) {
        const struct value path = value_of_string("", server->env_file);
        *VECTOR_ADD(&settings) =
            (struct account_setting){"envFile", "envFile", arena_copy(&path, sizeof path)};
    }
    return settings;
}

static json_t *describe_settings(const struct result *result, const struct server *server,
                                 string_list *phrases)
{
    const account_setting_list settings = settings_of(result, server);
    json_t *list = json_array();
    FOR_EACH(setting, &settings) {
        const char *shown = setting_shown(setting);
        const bool is_shared = is_inherited(server->entry, setting->name);
        json_array_append(list, json_pack("{so so sb}", "name", json_from_label(setting->label),
                                          "value", json_from_label(shown), "shared", is_shared));
        string_list_add(phrases,
                        format("%s=%s%s", setting->label, shown, is_shared ? " (shared)" : ""));
    }
    return list;
}

static json_t *describe_secrets(const struct inputs *inputs, const struct server *server,
                                string_list *phrases)
{
    json_t *list = json_array();
    struct table seen = {0};
    FOR_EACH(use, &server->uses) {
        const struct text name = text_of(use->name);
        const bool is_unset = is_lacking(inputs, use);
        if (!(is_unset || origin_is_secret(use->origin)) || variable_describes_machine(name) ||
            table_get(&seen, name))
            continue;
        table_put(&seen, name, use);
        const struct secret *secret = table_get(&inputs->secrets, name);
        const char *profile = secret && !is_unset ? secret->shared_from : NULL;
        const char *from = is_unset                                         ? NULL
                           : profile                                        ? "shared"
                           : use->origin == ORIGIN_ENVIRONMENT              ? "shell"
                           : text_contains(text_of(use->written), "{file:") ? "file"
                                                                            : "own";
        json_array_append(list, json_pack("{so ss? ss*}", "name", json_from_label(use->name),
                                          "from", from, "profile", profile));
        from = profile ? format("shared with %s", profile) : from ? from : "not set";
        string_list_add(phrases, format("%s (%s)", use->name, from));
    }
    return list;
}

struct server_summary summary_of(const struct result *result, const struct server *server)
{
    static const char *const states[] = {"ready", "needs-review", "needs-secret", "needs-login",
                                         "off"};
    struct server_summary summary = {states[readiness_of(result, server)]};
    json_t *settings = describe_settings(result, server, &summary.phrases);
    json_t *secrets = describe_secrets(&result->inputs, server, &summary.phrases);
    summary.json =
        json_pack("{ss so so}", "state", summary.state, "settings", settings, "secrets", secrets);
    return summary;
}
