/* A local server: one message on each line of its stdin and stdout. */
#include <errno.h>

#include "cli/check/wire.h"
#include "core/adapter/translation.h"
#include "core/base/json.h"
#include "core/system/child.h"

static const double seconds_to_exit = 0.2;

struct process_wire {
    struct wire wire;
    struct child *child;
    size_t taken;    /* of its stdout */
    size_t searched; /* likewise, for a line's end */
};

static bool fail_ended(struct process_wire *own)
{
    const char *said = redacted_tail(own->wire.redactor, buffer_text(&own->child->err));
    return wire_fail(&own->wire,
                     format("it %s%s%s", child_ending(own->child), said[0] ? ": " : "", said),
                     "try it by hand with `mcpconf exec`");
}

/* If it has stopped reading, receive() finds out why. */
static bool send(struct wire *wire, const json_t *message)
{
    child_send(((struct process_wire *)wire)->child, text_of(format("%s\n", json_line(message))),
               wire->deadline - clock_seconds());
    return true;
}

/* No data while there is no whole one. */
static struct text take_line(struct process_wire *own)
{
    const struct text out = buffer_text(&own->child->out);
    const char *end = memchr(out.data + own->searched, '\n', out.size - own->searched);
    const struct text line = end ? text_between(out.data + own->taken, end) : (struct text){0};
    own->searched = end ? (size_t)(end + 1 - out.data) : out.size;
    own->taken = end ? own->searched : own->taken;
    return line;
}

static json_t *message_in(struct wire *wire, struct text line)
{
    json_t *message = json_loadb(line.data, line.size, JSON_ALLOW_NUL, NULL);
    if (json_object_get(message, "jsonrpc"))
        return message;
    wire_fail(wire,
              format("it prints on stdout what is no MCP message: %s",
                     redacted_tail(wire->redactor, line)),
              "make it log to stderr");
    return NULL;
}

static json_t *receive(struct wire *wire)
{
    struct process_wire *own = (struct process_wire *)wire;
    struct buffer *err = &own->child->err;
    while (!wire->fault.cause) {
        const struct text line = take_line(own);
        if (line.data && text_trim(line).size > 0)
            return message_in(wire, line);
        if (line.data)
            continue;
        if (err->size > MEBIBYTE) {
            memmove(err->data, err->data + err->size / 2, err->size - err->size / 2 + 1);
            err->size -= err->size / 2;
        }
        if (own->child->out.size > LIMIT_REPLY_BYTES)
            wire_fail_large(wire);
        else if (!own->child->pid)
            fail_ended(own);
        else if (clock_seconds() >= wire->deadline)
            wire_fail_late(wire);
        else
            children_wait(&own->child, 1, wire->deadline - clock_seconds());
    }
    return NULL;
}

/* A moment to leave by itself: `docker run` must tell its container. */
static void close_wire(struct wire *wire)
{
    struct child *child = ((struct process_wire *)wire)->child;
    if (!child)
        return;
    child_close_input(child);
    for (const double until = clock_seconds() + seconds_to_exit;
         child->pid && clock_seconds() < until;)
        children_wait(&child, 1, until - clock_seconds());
    child_kill(child);
}

static string_list environment_for(const struct printed_server *server)
{
    struct environment own = environment_of_this_process();
    const char *name;
    json_t *value;
    json_object_foreach(server->env, name, value)
        table_put(&own.values, text_of(name), json_string_value(value));
    string_list variables = {0};
    for (void *at = table_first(&own.values); at; at = table_next(&own.values, at))
        string_list_add(&variables,
                        format("%s=%s", text_string(table_key(at)), (const char *)table_value(at)));
    return variables;
}

struct wire *wire_to_process(const struct printed_server *server, struct wire base)
{
    struct process_wire *own = arena_copy(&(struct process_wire){base}, sizeof *own);
    own->wire.send = send;
    own->wire.receive = receive;
    own->wire.close = close_wire;
    const struct child_plan plan = {json_strings(server_argv(server)), environment_for(server),
                                    json_string_value(server->cwd), .has_input = true};
    const int error = child_start(&plan, &own->child);
    const char *command = redacted_tail(base.redactor, json_text(server->command));
    if (error < 0 && plan.directory && !files_is_folder(&(struct files){0}, plan.directory))
        wire_fail(&own->wire, "its cwd is no folder", "make the folder, or correct the path");
    else if (error == -ENOENT)
        wire_fail(&own->wire, format("no such command: %s", command),
                  "install it, or give its full path");
    else if (error < 0)
        wire_fail(&own->wire, format("%s cannot be started: %s", command, strerror(-error)),
                  "check its mode and its first line");
    return &own->wire;
}
