/* A remote server. Over streamable HTTP a POST has its own answer; over SSE all come on one GET. */
#include "cli/check/transfer.h"
#include "core/base/json.h"
#include "core/base/url.h"
#include "core/model/secret_name.h"
#include "core/system/child.h"

enum {
    HTTP_OK = 200,
    HTTP_REDIRECT = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404
};

struct url_wire {
    struct wire wire;
    struct transfers transfers;
    const char *url; /* for POST */
    string_list headers;
    bool has_credentials;
    const char *session;
    struct transfer *stream; /* that the answers come on */
    bool is_sse;
};

static bool refuse(struct url_wire *own, const struct transfer *transfer, long status)
{
    struct wire *wire = &own->wire;
    const char *challenge = transfer_header(&own->transfers, transfer, "WWW-Authenticate");
    wire->wants_login =
        status == HTTP_UNAUTHORIZED && !own->has_credentials && strcasestr(challenge, "bearer");
    wire->was_refused = status == HTTP_BAD_REQUEST || status == HTTP_NOT_FOUND;
    if (wire->wants_login)
        return wire_fail(wire, "it wants an OAuth login", "log in from your client");
    if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
        return wire_fail(
            wire,
            format("HTTP %ld: %s", status,
                   own->has_credentials ? "it refuses the credentials" : "it wants credentials"),
            "check the token; `mcpconf explain` says where it comes from");
    while (!transfer->is_over &&
           transfer_wait(&own->transfers, &(struct wire){.deadline = wire->deadline}, transfer))
        continue;
    const char *said = text_starts_with(text_trim(buffer_text(&transfer->body)), "<")
                           ? ""
                           : redacted_tail(wire->redactor, buffer_text(&transfer->body));
    return wire_fail(wire, format("HTTP %ld%s%s", status, said[0] ? ": " : "", said),
                     "check the url, and whether its type is http or sse");
}

static struct transfer *request(struct url_wire *own, const char *method, const char *body,
                                const char *rpc_method)
{
    string_list headers = string_list_of(
        NAMES(body ? "Accept: application/json, text/event-stream" : "Accept: text/event-stream",
              body ? "Content-Type: application/json" : NULL));
    FOR_EACH(header, &own->headers)
        string_list_add(&headers, *header);
    if (own->wire.version)
        string_list_add(&headers, format("MCP-Protocol-Version: %s", own->wire.version));
    if (rpc_method)
        string_list_add(&headers, format("Mcp-Method: %s", rpc_method));
    if (own->session)
        string_list_add(&headers, format("Mcp-Session-Id: %s", own->session));
    struct transfer *transfer =
        transfer_start(&own->transfers, &own->wire, method, own->url, &headers, body);
    const long status = transfer ? transfer_status(&own->transfers, transfer) : 0;
    return transfer &&
                   ((status >= HTTP_OK && status < HTTP_REDIRECT) || refuse(own, transfer, status))
               ? transfer
               : NULL;
}

static bool post(struct wire *wire, const json_t *message)
{
    struct url_wire *own = (struct url_wire *)wire;
    const char *method = json_member_string(message, "method");
    struct transfer *transfer = request(own, "POST", json_line(message), method);
    const char *session =
        transfer ? transfer_header(&own->transfers, transfer, "Mcp-Session-Id") : "";
    own->session = session[0] ? session : own->session;
    if (!own->is_sse && method && json_object_get(message, "id"))
        own->stream = transfer;
    return transfer != NULL;
}

/* The data of the next event that has any. False with the fault set. */
static bool next_event(struct url_wire *own, struct text *data)
{
    struct transfer *stream = own->stream;
    struct buffer joined = {0};
    for (size_t searched = stream->taken;;) {
        const struct text body = buffer_text(&stream->body);
        const char *end = memchr(body.data + searched, '\n', body.size - searched);
        searched = end ? (size_t)(end + 1 - body.data) : body.size;
        if (!end && stream->is_over)
            return wire_fail(&own->wire, "it closed the stream with no answer",
                             "check that its type is right: http or sse");
        if (!end && !transfer_wait(&own->transfers, &own->wire, stream))
            return false;
        if (!end)
            continue;
        struct text line = text_trim(text_between(body.data + stream->taken, end));
        stream->taken = searched;
        *data = text_trim(buffer_text(&joined));
        if (line.size == 0 && data->size > 0)
            return true;
        if (text_skip(&line, "data:"))
            buffer_add(&joined, line);
    }
}

static json_t *receive(struct wire *wire)
{
    struct url_wire *own = (struct url_wire *)wire;
    struct text data = {0};
    if (strcasestr(transfer_header(&own->transfers, own->stream, "Content-Type"),
                   "text/event-stream")) {
        next_event(own, &data);
    } else {
        while (!own->stream->is_over && transfer_wait(&own->transfers, wire, own->stream))
            continue;
        data = text_after(buffer_text(&own->stream->body), own->stream->taken);
        own->stream->taken = own->stream->body.size;
    }
    json_t *message =
        wire->fault.cause ? NULL : json_loadb(data.data, data.size, JSON_ALLOW_NUL, NULL);
    if (json_object_get(message, "jsonrpc"))
        return message;
    wire_fail(wire, "its answer is no MCP message",
              "check that the url is that of the MCP endpoint");
    return NULL;
}

static void close_wire(struct wire *wire)
{
    struct url_wire own = *(struct url_wire *)wire;
    own.wire.deadline = clock_seconds() + 1;
    if (own.session)
        request(&own, "DELETE", NULL, NULL);
}

/* Its first event names the address to POST to. */
static void open_event_stream(struct url_wire *own)
{
    struct text endpoint = text_of("");
    own->stream = request(own, "GET", NULL, NULL);
    if (!own->stream || !next_event(own, &endpoint))
        return;
    const struct text url = text_of(own->url);
    const struct text origin = url_split(url).origin;
    struct text base = {url.data, text_span_until(url, "?#")};
    while (!text_starts_with(endpoint, "?") && base.size > origin.size &&
           !text_ends_with(base, "/"))
        base.size--;
    const bool is_whole =
        text_starts_with(endpoint, "http://") || text_starts_with(endpoint, "https://");
    own->url =
        format("%s%s", is_whole ? "" : text_string(text_starts_with(endpoint, "/") ? origin : base),
               text_string(endpoint));
    if (!text_equals(url_split(text_of(own->url)).origin, origin))
        wire_fail(&own->wire,
                  "it asks for messages at another origin, where its headers may not follow",
                  "put that origin in its url");
}

struct wire *wire_to_url(const struct printed_server *server, struct wire base)
{
    struct url_wire *own =
        arena_copy(&(struct url_wire){base,
                                      {libcurl_load().cause ? NULL : &libcurl},
                                      json_string_value(server->url),
                                      .is_sse = server->transport == TRANSPORT_SSE},
                   sizeof *own);
    own->wire.send = post;
    own->wire.receive = receive;
    own->wire.close = close_wire;
    const char *name;
    json_t *value;
    json_object_foreach(server->headers, name, value) {
        const char *line = format("%s: %s", name, json_string_value(value));
        if (strpbrk(line, "\r\n"))
            wire_fail(&own->wire, format("its header %s has a line break", name), "remove that");
        string_list_add(&own->headers, line);
        own->has_credentials |= name_is_secret(text_of(name), SUSPECT_WIDELY);
    }
    if (!own->transfers.curl)
        wire_fail(&own->wire, "libcurl is not installed", "run: sudo apt install libcurl4");
    else if (server->transport != TRANSPORT_HTTP && !own->is_sse)
        wire_fail(&own->wire, "its type is neither http nor sse", "try it from a client");
    else
        own->transfers.multi = own->transfers.curl->multi_init();
    if (own->is_sse && !own->wire.fault.cause)
        open_event_stream(own);
    return &own->wire;
}
