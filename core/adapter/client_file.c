#include "core/adapter/client_file.h"

#include "core/adapter/defer.h"
#include "core/adapter/own_keys.h"
#include "core/base/json.h"

/* Chooses other names for the servers whose own names a client refuses. */
struct naming {
    const struct format *format;
    const server_list *servers;
    struct table taken; /* name -> the next number to try after it */
};

static bool is_accepted(const struct format *style, struct text name)
{
    if (style->reserved_names && is_one_of(text_label(name), style->reserved_names))
        return false;
    return !style->name_characters ||
           (name.size > 0 && text_span(name, style->name_characters) == name.size);
}

/* Each run of refused characters becomes one _. */
static struct text near_name(const struct format *style, struct text name)
{
    if (!style->name_characters)
        return name;
    struct buffer near = {0};
    while (name.size > 0) {
        const size_t accepted = text_span(name, style->name_characters);
        buffer_add(&near, (struct text){name.data, accepted});
        name = text_after(name, accepted);
        if (name.size > 0)
            buffer_add_char(&near, '_');
        name = text_after(name, text_span_until(name, style->name_characters));
    }
    return near.size > 0 ? buffer_text(&near) : text_of("server");
}

static unsigned *take(struct naming *naming, struct text name)
{
    unsigned *next = arena_copy(&(unsigned){2}, sizeof *next);
    table_put(&naming->taken, name, next);
    return next;
}

/* Gives the name itself if the client takes it, and else one that no other server has. */
static struct text naming_choose(struct naming *naming, struct text name)
{
    if (is_accepted(naming->format, name))
        return name;
    if (!table_first(&naming->taken))
        FOR_EACH(server, naming->servers)
            take(naming, server->entry->name);
    const struct text near = near_name(naming->format, name);
    struct text chosen = near;
    for (unsigned *next = table_get(&naming->taken, near); table_get(&naming->taken, chosen);)
        chosen = text_of(format("%s_%u", text_string(near), (*next)++));
    take(naming, chosen);
    return chosen;
}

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
    if (!text_equals(translation->name, translation->typed->entry->name))
        translation_note(translation,
                         format("the client refuses its name, so it runs as \"%s\"",
                                text_label(translation->name)),
                         "none needed; to choose the name yourself, rename the server");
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
    struct naming naming = {&client->format, printing->servers};
    FOR_EACH(server, printing->servers) {
        if (server->status != SERVER_SERVED)
            continue;
        struct translation translation = {client,
                                          printing,
                                          server,
                                          server_print(server, printing),
                                          naming_choose(&naming, server->entry->name),
                                          file};
        if (client_speaks(client, server->transport))
            json_put(entries, translation.name, translate(&translation));
        else
            note_left_out(&translation);
    }
    return file;
}

int client_print(const struct client *client, json_t *file, struct text *printed)
{
    return client->format.print ? client->format.print(file, printed)
                                : json_print(file, 0, printed);
}
