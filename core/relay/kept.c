#include "core/relay/kept.h"

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"

#define FORMAT_VERSION "1"

enum { SECONDS_KEPT = 86400, MOST_BYTES = 32 * MEBIBYTE, BLOCK_BYTES = 4096 };

bool asks_for_list(const struct message *request)
{
    return message_calls(request, "tools/list") || message_calls(request, "prompts/list") ||
           message_calls(request, "resources/list") ||
           message_calls(request, "resources/templates/list");
}

bool asks_for_description(const struct message *request)
{
    return asks_for_list(request) || message_is_greeting(request);
}

static struct message handshake_of(struct kept_scope scope)
{
    return message_call(text_of(""), "initialize", scope.handshake);
}

/* A server may offer other things to a client of another version, or with other capabilities. */
static const char *path_of(struct kept_scope scope, const struct message *request)
{
    const bool is_greeting = message_calls(request, "initialize");
    const struct message hello =
        is_greeting || message_version(request).size > 0 ? *request : handshake_of(scope);
    const char *key =
        format("%s\n%s\n%s\n%s%s\n%s", scope.server, text_string(request->method),
               text_string(span_member(request->params, "cursor")),
               text_string(span_member(hello.params, "protocolVersion")),
               text_string(message_version(&hello)), text_string(message_capabilities(&hello)));
    return format("%s/lists/%s", scope.state->folder, digest_of(text_of(key)));
}

/* Gives the size of a file that was written within the last day, and -1 for anything else. */
static off_t size_if_fresh(const char *path)
{
    struct stat status;
    if (status_of(path, STATUS_AS_LSTAT, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    /* A file's time may be a little ahead of the clock, but by far only if that was set back. */
    const int64_t age = clock_date() - status.st_mtime;
    return age > -60 && age < SECONDS_KEPT ? status.st_size : -1;
}

struct message kept_find(struct kept_scope scope, const struct message *request)
{
    const char *path = asks_for_description(request) ? path_of(scope, request) : NULL;
    struct text record;
    if (!path || size_if_fresh(path) < 0 || io_read_file(path, MOST_BYTES, &record) < 0 ||
        !span_is_json(record) || !text_is(span_member(record, "version"), FORMAT_VERSION))
        return no_message;
    const char *member = span_member(record, "error").size > 0 ? "error" : "result";
    const struct text said = span_member(record, member);
    const bool is_whole = span_is(span_member(record, "digest"), digest_of(said));
    return is_whole ? message_answer(request->id, member, said) : no_message;
}

/* Removes what has expired, and returns whether the rest leaves room for so many bytes. */
static bool has_room(const char *folder, size_t wanted)
{
    string_list names = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names) {
        const char *path = path_join(folder, *name);
        const off_t size = size_if_fresh(path);
        if (size < 0)
            io_remove(path);
        else
            wanted += (size_t)size + BLOCK_BYTES;
    }
    return wanted + BLOCK_BYTES <= MOST_BYTES;
}

/* A server may write any character of a secret as an escape, so all of those are decoded too. */
static bool holds_secret(const struct redactor *redactor, struct text said)
{
    return redactor_finds(redactor, said) ||
           redactor_finds(redactor, span_string(text_of(format("\"%s\"", text_string(said)))));
}

/*
 * An error may be temporary, and so is kept only if it says that the server lacks the method.
 * Servers of the older protocol say that of `server/discover` with all kinds of codes.
 */
bool kept_save(struct kept_scope scope, const struct message *request, const struct message *answer,
               const struct redactor *redactor)
{
    const bool is_error = answer->error.size > 0;
    if (is_error && message_error_code(answer) != RPC_METHOD_NOT_FOUND &&
        !message_calls(request, "server/discover"))
        return true;
    const struct text said = is_error ? answer->error : answer->result;
    const bool is_harmless = !holds_secret(redactor, said);
    const char *path = path_of(scope, request);
    const struct text record =
        text_of(format("{\"version\":" FORMAT_VERSION ",\"digest\":\"%s\",\"%s\":%s}",
                       digest_of(said), is_error ? "error" : "result", text_string(said)));
    int *lock = arena_fd();
    if (state_lock(scope.state, lock) == 0 &&
        (!is_harmless || !has_room(path_parent(path), record.size) ||
         state_replace(scope.state, path, record, SURVIVES_CRASH) < 0))
        io_remove(path);
    private_unlock(lock);
    return is_harmless;
}

void kept_forget(struct kept_scope scope, const struct message *request)
{
    io_remove(path_of(scope, request));
}

void kept_save_instructions(struct kept_scope scope, struct text instructions, const char *profile,
                            const char *folder, const struct redactor *redactor)
{
    const struct message hello = handshake_of(scope);
    const struct text last = kept_find(scope, &hello).result;
    instructions = span_is_string(instructions) ? instructions : text_of("null");
    profile = digest_of(text_of(profile));
    folder = digest_of(text_of(folder));
    const bool is_same = text_equals(span_member(last, "instructions"), instructions);
    const bool has_moved = last.size > 0 && !span_is(span_member(last, "folder"), folder);
    const bool varies = has_moved ? !is_same : text_is(span_member(last, "varies"), "true");
    const char *record =
        format("{\"instructions\":%s,\"profile\":\"%s\",\"folder\":\"%s\",\"varies\":%s}",
               text_string(instructions),
               is_same && !span_is(span_member(last, "profile"), profile) ? "any" : profile, folder,
               varies ? "true" : "false");
    const struct message answer = message_answer(text_of(""), "result", text_of(record));
    kept_save(scope, &hello, &answer, redactor);
}

struct text kept_instructions(struct kept_scope scope, const char *only_profile)
{
    const struct message hello = handshake_of(scope);
    const struct text record = kept_find(scope, &hello).result;
    const struct text profile = span_member(record, "profile");
    const struct text instructions = span_member(record, "instructions");
    const bool is_for_us = span_is(profile, "any") ||
                           (only_profile && span_is(profile, digest_of(text_of(only_profile))));
    const bool is_steady = text_is(span_member(record, "varies"), "false");
    return is_for_us && is_steady && span_is_string(instructions) ? instructions : text_of("");
}
