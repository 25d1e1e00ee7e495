#include "core/adapter/client_file.h"

#include "core/adapter/client_servers.h"
#include "core/adapter/defer.h"
#include "core/adapter/own_keys.h"
#include "core/base/json.h"

static bool has_pattern(const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strpbrk(json_string_value(json_array_get(names, i)), "*?["))
            return true;
    return false;
}

static void note_losses(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    static const char deny[] = "deny the unwanted tools in the client's own permission settings";
    const struct {
        bool is_given;
        enum ability ability;
        const char *message;
        const char *cure;
    } features[] = {
        {server->has_own_cwd, CAN_CWD,
         "its cwd cannot be expressed: it starts where the client did",
         "use absolute paths, or start it as: env -C DIR COMMAND"},
        {server->only_tools != NULL, CAN_ONLY_TOOLS,
         "its tool filter (include) cannot be expressed: those not listed stay available", deny},
        {server->without_tools != NULL, CAN_WITHOUT_TOOLS,
         "its tool filter (exclude) cannot be expressed: those listed stay available", deny},
        {server->timeout_seconds > 0, CAN_TIMEOUT, "its timeout cannot be expressed",
         "none needed if the client's default will do"},
        {server->connect_timeout_seconds > 0, CAN_CONNECT_TIMEOUT,
         "its connect_timeout cannot be expressed", "none needed if the client's default will do"},
    };
    const unsigned abilities = translation->client->format.abilities;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].is_given && !(abilities & features[i].ability))
            translation_note(translation, features[i].message, features[i].cure);
    if (((abilities & CAN_ONLY_TOOLS) && has_pattern(server->only_tools)) ||
        ((abilities & CAN_WITHOUT_TOOLS) && has_pattern(server->without_tools)))
        translation_note(translation,
                         "its tool filter holds a pattern, which may be taken as a name",
                         "list the tools by name");
}

static void note_left_out(const struct translation *translation)
{
    translation_note(translation,
                     translation->server.transport == TRANSPORT_SSE
                         ? "left out: the sse transport is not supported"
                         : "left out: its type is neither http nor sse",
                     "use the server's streamable HTTP address, or a bridge such as mcp-remote");
}

static void note_other_name(const struct translation *translation,
                            const struct client_server *given)
{
    if (given->naming != NAME_AS_ASKED)
        translation_note(
            translation,
            format("%s its name, so it runs as \"%s\"",
                   given->naming == NAME_WAS_TAKEN ? "another server has" : "the client refuses",
                   text_label(given->name)),
            format("to choose the name yourself, set clients.%s.name", translation->client->name));
}

static void add_facts(const struct translation *translation)
{
    const struct entry *source = translation->typed->entry;
    json_put(translation->printing->facts, translation->name,
             json_pack("{so so sb}", "file", json_from_label(source->at.file), "name",
                       json_from_text(source->name), "exposed", defer_note_exposure(translation)));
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
        if (!client_speaks(client, server->transport)) {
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
