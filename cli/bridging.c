#include "cli/bridging.h"

#include <errno.h>
#include <sys/wait.h>

#include "cli/memory.h"
#include "cli/programs.h"
#include "core/base/json.h"
#include "core/base/url.h"
#include "core/start/start.h"
#include "core/relay/bridge.h"
#include "core/relay/deferred.h"
#include "core/relay/local.h"
#include "core/relay/remote.h"
#include "core/relay/stand_in.h"

enum { STATUS_SIGNALLED = 128, SHORTEST_SECRET_IN_URL = 12 };

bool needs_bridge(const struct server_start *start)
{
    return start->kind == START_REMOTE || filter_is_set(&start->filter);
}

static void add_parts(struct redactor *redactor, struct text text, const char *separators,
                      size_t shortest)
{
    while (text.size > 0) {
        const struct text part = {text.data, text_span_until(text, separators)};
        if (part.size >= shortest)
            redactor_add(redactor, part);
        text = text_after(text, part.size + (part.size < text.size));
    }
}

/* A start record has no origins, so whatever could hold a secret is masked in an error. */
static const struct redactor *likely_secrets(const struct server_start *start)
{
    struct redactor *redactor = arena_alloc(sizeof *redactor);
    redactor_add_secret_variables(redactor, &start->local.env.values);
    if (start->kind != START_REMOTE)
        return redactor;
    const char *name;
    json_t *value;
    json_object_foreach(start->remote.headers, name, value) {
        struct text credentials = json_text(value);
        redactor_add(redactor, credentials);
        text_take_until(&credentials, ' ');
        redactor_add(redactor, credentials);
    }
    const struct url url = url_split(text_of(start->remote.url));
    add_parts(redactor, url.userinfo, ":", 0);
    add_parts(redactor, text_of(url.path.data), "/?&=#", SHORTEST_SECRET_IN_URL);
    return redactor;
}

static void warn(const char *sentence)
{
    complain_line(sentence);
}

static enum exit_status status_of_signal(int number)
{
    return (enum exit_status)(STATUS_SIGNALLED + number);
}

static enum exit_status status_of_bridge(const char *name, int ending, int wait_status)
{
    if (ending < 0)
        return complain("server \"%s\": the bridge cannot go on: %s", name, strerror(-ending));
    if (WIFSIGNALED(wait_status))
        return status_of_signal(WTERMSIG(wait_status));
    if (ending > 0 && wait_status == 0)
        return status_of_signal(ending);
    return (enum exit_status)WEXITSTATUS(wait_status);
}

static enum exit_status relay_to(struct upstream *upstream, const struct server_start *start)
{
    const int ending =
        bridge_run(upstream, &(struct bridge_settings){start->name, &start->filter, warn});
    return status_of_bridge(start->name, ending, upstream->wait_status);
}

static struct local_settings settings_for(const struct server_start *start)
{
    return (struct local_settings){server_process(&start->local), LIMIT_MESSAGE_BYTES,
                                   likely_secrets(start)};
}

static enum exit_status bridge_to_process(const struct server_start *start)
{
    const struct local_settings settings = settings_for(start);
    struct upstream *upstream;
    if (!enter_server_folder(start))
        return STATUS_FAILED;
    const int error = local_open(&settings, &upstream);
    if (error < 0)
        return cannot_run_server(start, error);
    /* Only now, since the server would inherit the limit. */
    limit_core_size_to_zero();
    return relay_to(upstream, start);
}

enum exit_status run_bridge(const struct server_start *start)
{
    if (start->kind != START_REMOTE)
        return bridge_to_process(start);
    limit_core_size_to_zero();
    struct fault fault;
    struct upstream *upstream =
        remote_open(start, LIMIT_MESSAGE_BYTES, likely_secrets(start), &fault);
    return upstream ? relay_to(upstream, start)
                    : complain("server \"%s\": %s; %s", start->name, fault.cause, fault.cure);
}

enum exit_status run_empty_server(const char *name)
{
    return relay_to(stand_in_open(), &(struct server_start){.name = name});
}

static struct upstream *open_upstream(const struct server_start *start, struct fault *fault)
{
    if (start->kind == START_UNKNOWN || start->kind == START_DISABLED)
        return stand_in_open();
    if (start->kind == START_REMOTE)
        return remote_open(start, LIMIT_MESSAGE_BYTES, likely_secrets(start), fault);
    *fault = (struct fault){start->refusal.cause, start->refusal.cure};
    if (start->kind == START_REFUSED)
        return NULL;
    const struct local_settings settings = settings_for(start);
    struct upstream *upstream;
    const int error = local_open(&settings, &upstream);
    if (error < 0)
        *fault = local_why_not_started(&settings, error);
    return error < 0 ? NULL : upstream;
}

struct finder {
    server_finder *find;
    void *context;
};

static struct opened_server open_for_folders(const string_list *folders, void *context)
{
    const struct finder *finder = context;
    struct server_start *start = arena_alloc(sizeof *start);
    *start = finder->find(folders, finder->context);
    /* That is where a client that works in this folder would have started it. */
    if (start->kind == START_LOCAL && !start->local.cwd && folders->count > 0)
        start->local.cwd = start->workspace;
    struct opened_server opened = {.filter = &start->filter};
    opened.upstream = open_upstream(start, &opened.fault);
    return opened;
}

enum exit_status run_for_roots(const char *name, server_finder *find, void *context)
{
    int wait_status;
    const int ending =
        deferred_run(&(struct bridge_settings){name, &(struct tool_filter){0}, warn},
                     open_for_folders, &(struct finder){find, context}, &wait_status);
    return status_of_bridge(name, ending, wait_status);
}
