#include "core/clients/writer.h"

#include "core/clients/client_servers.h"
#include "core/clients/defer.h"
#include "core/clients/own_keys.h"
#include "core/clients/tool_filter.h"
#include "core/base/json.h"

static const char *cure_for_lost_filter(const struct translation *translation)
{
    if (translation->printing->exec_argv.count == 0)
        return "it holds through a shim, `mcpconf run` or a linked entry; with this file alone, "
               "deny the unwanted tools in the client's own permission settings";
    return "the server is not bridged, so deny the unwanted tools in the client's own permission "
           "settings";
}

static void note_lost_filters(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    const unsigned abilities = translation->client->format.abilities;
    if (server->only_tools && !(abilities & CAN_ONLY_TOOLS))
        translation_note(
            translation,
            "its tool filter (include) cannot be expressed: those not listed stay available",
            cure_for_lost_filter(translation));
    if (server->without_tools && !(abilities & CAN_WITHOUT_TOOLS))
        translation_note(
            translation,
            "its tool filter (exclude) cannot be expressed: those listed stay available",
            cure_for_lost_filter(translation));
    if (((abilities & CAN_ONLY_TOOLS) && tool_names_have_pattern(server->only_tools)) ||
        ((abilities & CAN_WITHOUT_TOOLS) && tool_names_have_pattern(server->without_tools)))
        translation_note(translation,
                         "its tool filter holds a pattern, which may be taken as a name",
                         "list the tools by name");
}

static void note_losses(const struct translation *translation)
{
    static const char no_cure[] = "none needed if the client's default will do";
    const struct printed_server *server = &translation->server;
    const unsigned abilities = translation->client->format.abilities;
    if (server->has_own_cwd && !(abilities & CAN_CWD))
        translation_note(translation, "its cwd cannot be expressed: it starts where the client did",
                         "use absolute paths, or start it as: env -C DIR COMMAND");
    note_lost_filters(translation);
    if (server->timeout_seconds > 0 && !(abilities & CAN_TIMEOUT))
        translation_minor_note(translation, "its timeout cannot be expressed", no_cure);
    if (server->connect_timeout_seconds > 0 && !(abilities & CAN_CONNECT_TIMEOUT))
        translation_minor_note(translation, "its connect_timeout cannot be expressed", no_cure);
}

static void note_left_out(const struct translation *translation)
{
    if (translation->server.transport == TRANSPORT_SSE)
        translation_note(
            translation, "left out: the sse transport is not supported",
            server_part(translation->typed, ROLE_BRIDGE)
                ? "use the server's streamable HTTP address, or `bridge: true` with a shim"
                : "a shim, `mcpconf run` or a linked entry bridges it; for this file "
                  "alone, use the server's streamable HTTP address");
    else
        translation_note(translation, "left out: its type is neither http nor sse",
                         "use the server's streamable HTTP address");
}

static void note_other_name(const struct translation *translation,
                            const struct client_server *given)
{
    if (given->naming != NAME_AS_ASKED)
        translation_minor_note(
            translation,
            format("%s its name, so it runs as \"%s\"",
                   given->naming == NAME_WAS_TAKEN ? "another server has" : "the client refuses",
                   text_label(given->name)),
            format("to choose the name yourself, set clients.%s.name", translation->client->name));
}

/* NULL unless a URL and headers with no secret are all that the server needs of its client. */
static json_t *plain_address(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    if (!server->url || server->only_tools || server->without_tools ||
        route_header_helper(translation->client, translation->typed))
        return NULL;
    return json_pack("{sO sO*}", "url", server->url, "headers", server->headers);
}

static void add_facts(const struct translation *translation)
{
    const struct entry *source = translation->typed->entry;
    const bool is_exposed = defer_note_exposure(translation);
    json_put(translation->printing->facts, translation->name,
             json_pack("{so so sb so*}", "file", json_from_label(source->at.file), "name",
                       json_from_text(source->name), "exposed", is_exposed, "plain",
                       is_exposed ? NULL : plain_address(translation)));
}

static json_t *translate(struct translation *translation)
{
    const struct format *style = &translation->client->format;
    const bool defers = translation->printing->exec_argv.count > 0;
    if (defers)
        defer_secrets(translation);
    json_t *entry = style->translate(translation);
    note_losses(translation);
    own_keys_add(translation, entry);
    if (defers)
        defer_add_helper(translation, entry);
    if (style->finish)
        style->finish(translation, entry);
    if (translation->printing->facts)
        add_facts(translation);
    return entry;
}

json_t *client_translate(const struct client *client, const struct print_options *printing)
{
    json_t *entries = json_object();
    json_t *file = json_pack("{sO}", client->format.servers_key, entries);
    struct print_options for_client = *printing;
    for_client.client = client;
    const client_server_list servers = client_servers(client, printing->servers);
    FOR_EACH(given, &servers) {
        const struct server *server = given->server;
        if (server->status != SERVER_SERVED || given->is_off)
            continue;
        struct translation translation = {
            client, printing, server, server_print(server, &for_client), given->name, file};
        if (printing->exec_argv.count > 0)
            translation.route = route_of(client, server, IN_LAUNCH_FILE);
        if (translation.route == ROUTE_DIRECT && !client_speaks(client, server->transport)) {
            note_left_out(&translation);
            continue;
        }
        note_other_name(&translation, given);
        json_put(entries, translation.name, translate(&translation));
    }
    return file;
}

int client_print(const struct client *client, json_t *file, struct text *printed)
{
    return client->format.print ? client->format.print(file, printed)
                                : json_print(file, 0, printed);
}
