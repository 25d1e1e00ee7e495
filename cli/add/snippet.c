#include "cli/add/snippet.h"

#include "cli/messages.h"
#include "core/base/json.h"
#include "core/parse/decode.h"
#include "core/resolve/misplaced.h"

static struct found_file parsed_as(const char *extension, const char *text)
{
    return found_in_file(format("/snippet.%s", extension), NULL, text_of(text),
                         arena_alloc(sizeof(struct files)));
}

struct found_file snippet_of_entry(const char *name, json_t *entry)
{
    return parsed_as("json", json_line(json_pack("{s{so}}", "mcpServers", name, entry)));
}

/* A README may show a whole file, some lines from the middle of one, or one server with no name. */
static struct found_file best_reading(struct text snippet, const char *name)
{
    struct text plain = snippet;
    decode(snippet, &plain, &(struct fault){0});
    const char *text = text_string(plain);
    const char *const readings[][2] = {
        {"json", text}, {"json", format("{%s\n}", text)}, {"toml", text}, {"yaml", text}};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        const struct found_file file = parsed_as(readings[i][0], readings[i][1]);
        if (name && file.root && looks_like_entry(file.root))
            return snippet_of_entry(name, node_to_json(file.root, NULL, NULL));
        if (file.servers.count > 0)
            return file;
    }
    /* The error is that of the format which the snippet seems to be in. */
    const struct text start = text_trim(plain);
    const size_t likeliest = text_starts_with(start, "\"")  ? 1
                             : strstr(text, "[mcp_servers") ? 2
                                                            : 0;
    return parsed_as(readings[likeliest][0], readings[likeliest][1]);
}

bool snippet_read(struct text snippet, const char *name, struct found_file *file)
{
    *file = best_reading(snippet, name);
    if (file->fault.cause)
        complain("line %u of the snippet: %s; %s", file->fault.line, file->fault.cause,
                 file->fault.cure);
    else if (file->servers.count == 0)
        complain(looks_like_entry(file->root)
                     ? "the server in the snippet has no name; run: mcpconf add NAME -"
                     : "the snippet has no server");
    if (name && file->servers.count == 1) {
        struct entry *renamed = arena_copy(file->servers.items->entry, sizeof *renamed);
        renamed->name = text_of(renamed->label = name);
        file->servers.items->entry = renamed;
    }
    return file->servers.count > 0;
}
