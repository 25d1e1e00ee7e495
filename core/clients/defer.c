#include "core/clients/defer.h"

#include "core/clients/tool_filter.h"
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

static const struct dialect_key *helper_for(const struct translation *translation)
{
    return translation->route == ROUTE_DIRECT
               ? route_header_helper(translation->client, translation->typed)
               : NULL;
}

static string_list exec_argv_of(const struct translation *translation)
{
    string_list argv = {0};
    FOR_EACH(word, &translation->printing->exec_argv)
        string_list_add(&argv, *word);
    string_list_add(&argv, format("--client=%s", translation->client->name));
    return argv;
}

/* Where the client has the filter, `exec` can become the server. Otherwise it alone has it. */
static void hand_over_filter(struct translation *translation, string_list *argv)
{
    struct printed_server *server = &translation->server;
    const struct tool_lists tools = {server->only_tools, server->without_tools};
    if (!client_expresses_filter(translation->client, tools))
        server->only_tools = server->without_tools = NULL;
    else if (tools.only || tools.without)
        string_list_add(argv, "--client-filters");
}

void defer_secrets(struct translation *translation)
{
    struct printed_server *server = &translation->server;
    if (helper_for(translation))
        server->headers = NULL;
    if (translation->route == ROUTE_DIRECT)
        return;
    string_list argv = exec_argv_of(translation);
    hand_over_filter(translation, &argv);
    server->args = json_from_strings(&argv);
    server->command = json_incref(json_array_get(server->args, 0));
    json_array_remove(server->args, 0);
    json_array_append(server->args, json_string("--"));
    json_array_append(server->args, json_from_text(translation->typed->entry->name));
    server->transport = TRANSPORT_STDIO;
    server->env = server->cwd = server->url = server->headers = NULL;
    server->has_own_cwd = false;
}

void defer_add_helper(const struct translation *translation, json_t *entry)
{
    const struct dialect_key *helper = helper_for(translation);
    if (!helper)
        return;
    string_list argv = exec_argv_of(translation);
    FOR_EACH(word, &argv)
        *word = path_quoted(*word);
    const char *name = path_quoted(text_string(translation->typed->entry->name));
    entry_set(entry, helper->path,
              json_from_label(format("%s --headers=%s -- %s", join(&argv, " "),
                                     server_host_mark(translation->typed), name)));
}

static const char *cure_for_exposure(const struct server *server, const struct part *part)
{
    if (server_part(server, ROLE_BRIDGE) && part->role != ROLE_OTHER)
        return "remove `bridge: false`, and the bridge will hold it";
    return part->role == ROLE_URL ? "send it in a header, if the server takes one"
                                  : "none: the client has no way to ask for it later";
}

bool defer_note_exposure(const struct translation *translation)
{
    bool is_exposed = false;
    FOR_EACH(part, &translation->typed->parts) {
        if (role_traits(part->role)->is_tuning ||
            !route_leaves_in_entry(translation->route, translation->client, translation->typed,
                                   part) ||
            !value_needs_hiding(part->value))
            continue;
        is_exposed = true;
        struct finding note =
            entry_finding(translation->typed->entry, 0, "secret-in-launch-file",
                          format("the launch file holds the secret in %s", part_label(part)),
                          cure_for_exposure(translation->typed, part));
        note.level = LEVEL_NOTE;
        note.client = translation->client->name;
        findings_add(translation->printing->notes, note);
    }
    return is_exposed;
}
