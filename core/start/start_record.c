/*
 * The program of version 0.2 reads these records too, and checks no version. So the keys that it
 * knows keep their names and their places at the top level, and appear only for their kind.
 */
#include "core/start/start_record.h"

#include "core/base/json.h"

static string_list strings_at(const json_t *record, const char *key)
{
    return json_strings(json_object_get(record, key));
}

static bool flag_at(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

static double number_at(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

static json_t *encode_local(const struct local_server *local)
{
    json_t *record = json_pack("{so ss* so so sb so}", "words", json_from_strings(&local->argv),
                               "cwd", local->cwd, "env", environment_to_json(&local->env),
                               "defaults", environment_to_json(&local->defaults),
                               "inherits_no_secrets", local->inherits_no_secrets, "uninherited",
                               json_from_strings(&local->uninherited));
    json_object_set(record, "label", json_from_label(local->label));
    /* Version 0.2 would pass those variables on, but it stops at an error. */
    if (local->inherits_no_secrets || local->uninherited.count > 0)
        json_object_update(record, json_pack("{ss ss}", "error", "its profile guards its secrets",
                                             "cure", "start it with a later mcpconf"));
    return record;
}

static struct local_server decode_local(const json_t *record)
{
    return (struct local_server){
        .argv = strings_at(record, "words"),
        .label = json_member_string(record, "label"),
        .cwd = json_member_string(record, "cwd"),
        .env = environment_from_json(json_object_get(record, "env")),
        .defaults = environment_from_json(json_object_get(record, "defaults")),
        .inherits_no_secrets = flag_at(record, "inherits_no_secrets"),
        .uninherited = strings_at(record, "uninherited"),
    };
}

static json_t *encode_remote(const struct remote_server *remote)
{
    return json_pack("{ss si so ss so so}", "url", remote->url, "transport", remote->transport,
                     "headers", remote->headers, "host", remote->host_mark, "variables",
                     environment_to_json(&remote->variables), "login",
                     login_request_encode(&remote->login));
}

static bool decode_remote(const json_t *record, struct remote_server *remote)
{
    *remote = (struct remote_server){
        .url = json_member_string(record, "url"),
        .transport = (enum transport)number_at(record, "transport"),
        .headers = json_object_get(record, "headers"),
        .host_mark = json_member_string(record, "host"),
        .variables = environment_from_json(json_object_get(record, "variables")),
    };
    return login_request_decode(json_object_get(record, "login"), &remote->login);
}

static json_t *encode_refusal(const struct refusal *refusal)
{
    return json_pack("{so so so}", "error", json_from_label(refusal->cause), "cure",
                     json_from_label(refusal->cure), "known",
                     json_from_strings(&refusal->known_names));
}

static struct refusal decode_refusal(const json_t *record)
{
    return (struct refusal){json_member_string(record, "error"), json_member_string(record, "cure"),
                            strings_at(record, "known")};
}

json_t *server_start_encode(const struct server_start *start)
{
    const struct tool_filter *filter = &start->filter;
    json_t *record = json_pack(
        "{si si so so so so so so* so sf sf}", "version", PROTOCOL_VERSION, "kind", start->kind,
        "name", json_from_label(start->name), "profile", json_from_label(start->profile),
        "workspace", json_from_label(start->workspace), "secrets",
        json_from_strings(&start->secret_names), "warnings", json_from_strings(&start->warnings),
        "include", filter->has_include ? json_from_strings(&filter->include) : NULL, "exclude",
        json_from_strings(&filter->exclude), "timeout", start->timeout_seconds, "connect_timeout",
        start->connect_timeout_seconds);
    json_object_set(record, "unset", json_from_strings(&start->unset));
    json_object_set(record, "unset_secret", json_from_label(start->unset_secret));
    json_object_update(record, start->kind == START_LOCAL    ? encode_local(&start->local)
                               : start->kind == START_REMOTE ? encode_remote(&start->remote)
                                                             : encode_refusal(&start->refusal));
    return record;
}

bool server_start_decode(json_t *record, struct server_start *start)
{
    if (number_at(record, "version") != PROTOCOL_VERSION)
        return false;
    *start = (struct server_start){
        .kind = (enum start_kind)number_at(record, "kind"),
        .name = json_member_string(record, "name"),
        .profile = json_member_string(record, "profile"),
        .workspace = json_member_string(record, "workspace"),
        .secret_names = strings_at(record, "secrets"),
        .unset = strings_at(record, "unset"),
        .unset_secret = json_member_string(record, "unset_secret"),
        .warnings = strings_at(record, "warnings"),
        .filter = {json_object_get(record, "include") != NULL, strings_at(record, "include"),
                   strings_at(record, "exclude")},
        .timeout_seconds = number_at(record, "timeout"),
        .connect_timeout_seconds = number_at(record, "connect_timeout"),
    };
    if (start->kind == START_REMOTE)
        return decode_remote(record, &start->remote);
    if (start->kind == START_LOCAL)
        start->local = decode_local(record);
    else
        start->refusal = decode_refusal(record);
    return true;
}

json_t *run_start_encode(const struct run_start *start)
{
    return json_pack("{si so sb so sb sb so* so*}", "version", PROTOCOL_VERSION, "problems",
                     start->problems, "readable", start->is_readable, "profile",
                     json_from_label(start->profile), "profile_is_implicit",
                     start->profile_is_implicit, "uses_managers", start->uses_managers, "file",
                     start->launch_file, "facts", start->launch_facts);
}

bool run_start_decode(json_t *record, struct run_start *start)
{
    *start = (struct run_start){
        .problems = json_object_get(record, "problems"),
        .is_readable = flag_at(record, "readable"),
        .profile = json_member_string(record, "profile"),
        .profile_is_implicit = flag_at(record, "profile_is_implicit"),
        .uses_managers = flag_at(record, "uses_managers"),
        .launch_file = json_object_get(record, "file"),
        .launch_facts = json_object_get(record, "facts"),
    };
    return number_at(record, "version") == PROTOCOL_VERSION;
}
