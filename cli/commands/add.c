#include <unistd.h>

#include "cli/commands/table.h"
#include "cli/edit/importing.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/servers/misplaced.h"
#include "core/system/io.h"

static struct {
    bool here;
    const char *store;
    string_list env, headers;
    const char *url;
} options;

/* False after a message, which never quotes the pair: it may be a bare secret. */
static bool add_pairs(json_t *entry, const char *key, const string_list *pairs, char separator)
{
    FOR_EACH(pair, pairs) {
        struct text value = text_of(*pair);
        const struct text name = text_trim(text_take_until(&value, separator));
        if (!strchr(*pair, separator) || name.size == 0) {
            complain(separator == '=' ? "--env takes NAME=VALUE" : "--header takes 'Name: value'");
            return false;
        }
        json_put(json_member_or_new(entry, key, json_object), name,
                 json_from_text(separator == ':' ? text_trim(value) : value));
    }
    return true;
}

static bool is_utf8(const string_list *words)
{
    return text_is_utf8(text_of(join(words, " ")));
}

/* The server as a source would have it. No data after a message. */
static struct text source_from_flags(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    json_t *entry = json_object();
    if ((words->count > 1) == (options.url != NULL) ||
        (options.url ? options.env.count : options.headers.count) > 0) {
        complain("add takes a command after --, with any --env; or --url, with any --header");
        return (struct text){0};
    }
    if (!is_utf8(words) || !is_utf8(&options.env) || !is_utf8(&options.headers) ||
        (options.url && !json_string(options.url))) {
        complain("an argument is not UTF-8");
        return (struct text){0};
    }
    json_object_set(entry, options.url ? "url" : "command",
                    json_string(options.url ? options.url : words->items[1]));
    for (size_t i = 2; i < words->count; i++)
        json_array_append(json_member_or_new(entry, "args", json_array),
                          json_string(words->items[i]));
    if (!add_pairs(entry, "env", &options.env, '=') ||
        !add_pairs(entry, "headers", &options.headers, ':'))
        return (struct text){0};
    return text_of(json_line(json_pack("{s{so}}", "mcpServers", words->items[0], entry)));
}

/* A README may show a whole file, some lines from the middle of one, or one server with no name. */
static struct found_file read_snippet(struct text snippet, const char *name, struct files *files)
{
    struct text plain = snippet;
    decode(snippet, &plain, &(struct fault){0});
    const char *text = text_string(plain);
    const char *const readings[][2] = {{"/snippet.json", text},
                                       {"/snippet.json", format("{%s\n}", text)},
                                       {"/snippet.toml", text},
                                       {"/snippet.yaml", text}};
    const struct found_file first = found_in_file(readings[0][0], NULL, plain, files);
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        const struct found_file file =
            found_in_file(readings[i][0], NULL, text_of(readings[i][1]), files);
        if (name && file.root && looks_like_entry(file.root)) {
            const json_t *whole = json_pack("{s{so}}", "mcpServers", printable(name),
                                            node_to_json(file.root, NULL, NULL));
            return found_in_file(readings[0][0], NULL, text_of(json_line(whole)), files);
        }
        if (file.servers.count > 0)
            return file;
    }
    return first;
}

/* False after a message. */
static bool read_servers(const struct invocation *invocation, struct found_file *file)
{
    struct text snippet;
    if (isatty(STDIN_FILENO))
        tell("Paste the snippet, and then press Ctrl-D.");
    const int error = io_read_fd(STDIN_FILENO, LIMIT_INPUT_BYTES, &snippet);
    if (error < 0) {
        complain("cannot read the snippet: %s", strerror(-error));
        return false;
    }
    const char *name = invocation->arguments.count > 1 ? invocation->arguments.items[0] : NULL;
    *file = read_snippet(snippet, name, arena_alloc(sizeof(struct files)));
    if (name && file->servers.count == 1) {
        struct entry *renamed = arena_copy(file->servers.items->entry, sizeof *renamed);
        renamed->name = text_of(renamed->label = printable(name));
        file->servers.items->entry = renamed;
    }
    if (file->fault.cause)
        complain("line %u of the snippet: %s; %s", file->fault.line, file->fault.cause,
                 file->fault.cure);
    else if (file->servers.count == 0)
        complain(looks_like_entry(file->root)
                     ? "the server in the snippet has no name; run: mcpconf add NAME -"
                     : "the snippet has no server");
    return file->servers.count > 0;
}

static enum exit_status add(struct config_edit *config, struct found_file *file,
                            const struct manager *store)
{
    struct import_plan plan = {.keeps_names = true, .extractor.expects_placeholders = true};
    FOR_EACH(server, &file->servers)
        server->folder = options.here ? config_here(config) : NULL;
    if (!importing_prepare(config, &plan, &(found_list){file, 1}, store))
        return STATUS_FAILED;
    FOR_EACH(server, &file->servers)
        if (server->problem)
            return complain("cannot add \"%s\": %s", server->entry->label, server->problem);
    if (importing_commit(config, &plan, store) != STATUS_OK)
        return STATUS_FAILED;
    FOR_EACH(server, &plan.servers)
        if (server->from.count > 0)
            say(server->entry ? "Added \"%s\" to %s%s%s." : "\"%s\" is in %s%s%s already.",
                server->name,
                config_label(config, (server->folder ? config->main : config->own)->path),
                server->folder ? ", for " : "",
                server->folder ? config_label(config, server->folder) : "");
    FOR_EACH(server, &file->servers)
        if (server->stays_because)
            say("\"%s\" lacks a value: %s. `mcpconf explain` says how to give it.",
                server->entry->label, server->stays_because);
    importing_tell_of_secrets(config, &plan, store);
    return STATUS_OK;
}

static enum exit_status command_add(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    const struct manager *store;
    struct found_file file;
    if (!secret_store_named(options.store, &store))
        return STATUS_USAGE;
    if (words->count <= 2 && strcmp(words->items[words->count - 1], "-") == 0) {
        if (!read_servers(invocation, &file))
            return STATUS_FAILED;
    } else {
        const struct text source = source_from_flags(invocation);
        if (!source.data)
            return STATUS_USAGE;
        file = found_in_file("/arguments.json", NULL, source, arena_alloc(sizeof(struct files)));
    }
    struct config_edit config;
    return config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE,
                       &config) &&
                   secret_store_choose(&config, options.store, &store)
               ? add(&config, &file, store)
               : STATUS_FAILED;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"here", .on = &options.here},
    STORE_FLAG(&options.store),
    {"env", 'e', .list = &options.env},
    {"header", 'H', .list = &options.headers},
    {"url", .value = &options.url},
    {0},
};

const struct command add_command = {
    .name = "add",
    .synopsis = "NAME [--here] [--profile NAME] [--store STORE] [--env K=V]... -- COMMAND...",
    .summary =
        "add a server; or with --url URL [--header 'K: V']...; or with -, a snippet on stdin",
    .run = command_add,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
};
