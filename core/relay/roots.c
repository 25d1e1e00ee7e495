#include "core/relay/roots.h"

#include "core/base/url.h"
#include "core/system/child.h"

enum { SECONDS_TO_ANSWER = 5 };

static const char id_prefix[] = "mcpconf-roots-";

bool roots_are_offered(const struct message *request)
{
    const struct text capabilities =
        message_calls(request, "initialize")
            ? span_member(request->params, "capabilities")
            : span_member(span_member(request->params, "_meta"),
                          "io.modelcontextprotocol/clientCapabilities");
    return span_is_object(span_member(capabilities, "roots"));
}

static struct text latest_id(const struct roots *roots)
{
    return text_of(format("\"%s%u\"", id_prefix, roots->questions));
}

struct message roots_ask(struct roots *roots)
{
    roots->questions++;
    roots->deadline = clock_seconds() + SECONDS_TO_ANSWER;
    return message_call(latest_id(roots), "roots/list", text_of(""));
}

bool roots_is_answer(const struct message *message)
{
    return message_is_answer(message) && text_starts_with(span_string(message->id), id_prefix);
}

/* NULL unless it is a file: URI of this machine. Some clients do not escape the path. */
static const char *folder_of(struct text uri)
{
    if (!text_skip(&uri, "file:"))
        return NULL;
    if (!text_skip(&uri, "//localhost"))
        text_skip(&uri, "//");
    if (!text_starts_with(uri, "/"))
        return NULL;
    const char *path = url_unescape(uri);
    return path ? path : text_string(uri);
}

static bool set_folders(struct roots *roots, struct text folders)
{
    const bool has_changed = !text_equals(folders, bytes_text(&roots->folders));
    bytes_set(&roots->folders, folders);
    roots->deadline = 0;
    return has_changed;
}

bool roots_take_answer(struct roots *roots, const struct message *answer)
{
    if (!ids_match(answer->id, latest_id(roots)))
        return false;
    struct buffer folders = {0};
    FOR_EACH_SPAN(root, span_member(answer->result, "roots")) {
        const char *folder = folder_of(span_string(span_member(root.value, "uri")));
        if (folder)
            buffer_add(&folders, (struct text){folder, strlen(folder) + 1});
    }
    return set_folders(roots, buffer_text(&folders));
}

bool roots_give_up(struct roots *roots)
{
    return set_folders(roots, text_of(""));
}

string_list roots_folders(const struct roots *roots)
{
    string_list folders = {0};
    for (struct text rest = bytes_text(&roots->folders); rest.size > 0;)
        string_list_add(&folders, text_string(text_take_until(&rest, '\0')));
    return folders;
}
