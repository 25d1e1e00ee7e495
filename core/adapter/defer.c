#include "core/adapter/defer.h"

#include "core/adapter/own_keys.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/url.h"

const char *server_host_mark(const struct server *server)
{
    enum { MARK_DIGITS = 8 };
    const struct text url = value_text(server_value(server, ROLE_URL), POLICY_REVEAL);
    return format("%.*s", MARK_DIGITS, digest_of(url_split(url).origin));
}

/* NULL if the client has no helper, or the server has one of its own. */
static const struct dialect_key *helper_for(const struct translation *translation)
{
    const struct server *server = translation->typed;
    const struct value *headers = server_value(server, ROLE_HEADERS);
    if (!headers || headers->members.count == 0 || server_part(server, ROLE_HEADERS_HELPER))
        return NULL;
    return key_for_role(translation->client->dialect.keys, ROLE_HEADERS_HELPER);
}

void defer_secrets(struct translation *translation)
{
    struct printed_server *server = &translation->server;
    if (helper_for(translation))
        server->headers = NULL;
    if (!server->command)
        return;
    const string_list *argv = &translation->printing->exec_argv;
    server->command = json_from_label(argv->items[0]);
    server->args = json_array();
    for (size_t i = 1; i < argv->count; i++)
        json_array_append(server->args, json_from_label(argv->items[i]));
    json_array_append(server->args, json_string("--"));
    json_array_append(server->args, json_from_text(translation->typed->entry->name));
    server->env = server->cwd = NULL;
    server->has_own_cwd = false;
}

void defer_add_helper(const struct translation *translation, json_t *entry)
{
    const struct dialect_key *helper = helper_for(translation);
    if (!helper)
        return;
    string_list argv = {0};
    FOR_EACH(word, &translation->printing->exec_argv)
        string_list_add(&argv, path_quoted(*word));
    const char *name = path_quoted(text_string(translation->typed->entry->name));
    entry_set(entry, helper->path,
              json_from_label(format("%s --headers=%s -- %s", join(&argv, " "),
                                     server_host_mark(translation->typed), name)));
}

bool defer_leaves_in_entry(const struct translation *translation, const struct part *part)
{
    const struct client *client = translation->client;
    if (role_traits(part->role)->applies_to == FOR_LOCAL_SERVER || part->role == ROLE_REMARK ||
        (part->role == ROLE_HEADERS && helper_for(translation)))
        return false;
    return client_speaks(client, translation->typed->transport) && client_takes_part(client, part);
}

bool defer_note_exposure(const struct translation *translation)
{
    bool is_exposed = false;
    FOR_EACH(part, &translation->typed->parts) {
        if (role_traits(part->role)->is_tuning || !defer_leaves_in_entry(translation, part) ||
            !value_needs_hiding(part->value))
            continue;
        is_exposed = true;
        struct finding note = entry_finding(
            translation->typed->entry, 0, "secret-in-launch-file",
            format("the launch file holds the secret in %s", part_label(part)),
            part->role == ROLE_URL ? "send it in a header, if the server takes one"
                                   : "none: the client has no way to ask for it later");
        note.level = LEVEL_NOTE;
        note.client = translation->client->name;
        findings_add(translation->printing->notes, note);
    }
    return is_exposed;
}
