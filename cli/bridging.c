#include "cli/bridging.h"

#include <errno.h>
#include <sys/wait.h>

#include "cli/memory.h"
#include "cli/programs.h"
#include "core/base/json.h"
#include "core/base/url.h"
#include "core/model/secret_name.h"
#include "core/output/start.h"
#include "relay/bridge.h"
#include "relay/local.h"
#include "relay/remote.h"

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
    const struct table *variables = &start->local.env.values;
    for (void *at = table_first(variables); at; at = table_next(variables, at))
        if (name_is_secret(table_key(at), SUSPECT_WIDELY))
            redactor_add(redactor, text_of(table_value(at)));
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

static enum exit_status relay_to(struct upstream *upstream, const struct server_start *start)
{
    const int ending =
        bridge_run(upstream, &(struct bridge_settings){start->name, &start->filter, warn});
    const int status = upstream->wait_status;
    if (ending < 0)
        return complain("server \"%s\": the bridge cannot go on: %s", start->name,
                        strerror(-ending));
    if (start->kind == START_REMOTE)
        return ending > 0 ? status_of_signal(ending) : STATUS_OK;
    return WIFSIGNALED(status) ? status_of_signal(WTERMSIG(status))
                               : (enum exit_status)WEXITSTATUS(status);
}

static enum exit_status bridge_to_process(const struct server_start *start)
{
    const struct local_settings settings = {server_process(&start->local), LIMIT_MESSAGE_BYTES,
                                            likely_secrets(start)};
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
