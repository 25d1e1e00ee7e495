/* JSON-RPC messages, read in place and passed on as they came. */
#pragma once

#include "core/http/bytes.h"

/*
 * JSON read in place: a span is the bytes of one value. Messages are passed on as they came, since
 * jansson refuses integers past int64 and lone surrogates, which real schemas hold.
 *
 * Only span_is_json() checks the grammar. The others take a checked span or an empty one, which
 * stands for a missing value, and treat a value of the wrong type as missing.
 */

/* Whether the text is one value, with no space around it and at most 512 levels deep. */
bool span_is_json(struct text text);

bool span_is_string(struct text value);
bool span_is_object(struct text value);
bool span_is_array(struct text value);

/* A place in an object or an array. */
struct span_item {
    struct text key; /* a string's span; empty in an array */
    struct text value;
    struct text rest;
    bool is_member;
};

struct span_item span_items(struct text container);
bool span_next(struct span_item *item);
bool span_is_empty(struct text container);

#define FOR_EACH_SPAN(item, container)                                                             \
    for (struct span_item item = span_items(container); span_next(&(item));)

/* Of two members with one key the last counts, as it does in JavaScript, Python and Go. */
struct text span_member(struct text object, const char *key);

/* A string's content in UTF-8, with U+FFFD for a lone surrogate. It need not end in NUL. */
struct text span_string(struct text value);

/* Whether the value is that string. */
bool span_is(struct text value, const char *string);

/* A copy of the whole, with other bytes in place of a span inside it. */
struct text span_replace(struct text whole, struct text part, struct text replacement);

/* A copy of an object, with that value for the key. */
struct text span_with(struct text object, const char *key, struct text value);

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_HEADER_MISMATCH = -32020,
    RPC_MISSING_CAPABILITY = -32021,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/*
 * The last version with a handshake, and the first with none. The bridge passes on any other too.
 */
#define HANDSHAKE_VERSION "2025-11-25"
#define STATELESS_VERSION "2026-07-28"

/* Our name as a client or as a server. */
#define OWN_INFO "{\"name\":\"mcpconf\",\"version\":\"" MCPCONF_VERSION "\"}"

/* The params of an `initialize` of our own, which offers nothing. */
#define OWN_HANDSHAKE                                                                              \
    "{\"protocolVersion\":\"" HANDSHAKE_VERSION "\",\"capabilities\":{},\"clientInfo\":" OWN_INFO  \
    "}"

struct message {
    struct text bytes;
    struct text id; /* A null id is empty, like a missing one. */
    struct text method;
    struct text params;
    struct text result;
    struct text error;
};

extern const struct message no_message;

/* Takes any text. The result is no_message unless that is one request, notification or answer. */
struct message message_parse(struct text text);

/* The same for a checked span: one that this program has made, or has read before. */
struct message message_of(struct text value);

/* Copies its bytes into the buffer, and gives the message there without reading it again. */
struct message message_copy(struct bytes *buffer, struct message message);

typedef void message_visitor(const struct message *message, void *context);

/* Visits the message in any text, or each one of a batch. False if any of it is no message. */
bool messages_visit(struct text text, message_visitor *visit, void *context);

bool message_is_request(const struct message *message);
bool message_is_answer(const struct message *message);

/* Whether it is `initialize`, or the `server/discover` of the stateless protocol. */
bool message_is_greeting(const struct message *message);
bool message_calls(const struct message *message, const char *method);

/* A member of the `_meta` in its params. */
struct text message_meta(const struct message *message, const char *key);

/* The version that the message itself carries. Empty unless it is of the stateless protocol. */
struct text message_version(const struct message *message);

/* The client's capabilities in an `initialize`, or in any request of the stateless protocol. */
struct text message_capabilities(const struct message *request);

/* The id that a notifications/cancelled names. Empty for any other message. */
struct text message_cancelled_id(const struct message *message);

/* 0 unless it is an error. */
long message_error_code(const struct message *message);

/* Whether two ids mean the same. A peer may write "\u00e9" back as "é", or 1.0 as 1. */
bool ids_match(struct text one, struct text other);

/* These make a message in the arena from spans. Without an id, a call is a notification. */
struct message message_call(struct text id, const char *method, struct text params);
struct message message_notification(const char *method);
struct message message_answer(struct text id, const char *member, struct text value);
struct message message_error(struct text id, int code, const char *sentence);

/* In the stateless protocol, a notification names its `subscriptions/listen` by this in `_meta`. */
#define SUBSCRIPTION_KEY "io.modelcontextprotocol/subscriptionId"

/* The list is "tools", "prompts" or "resources". The id is empty in the older protocols. */
struct message message_list_changed(const char *list, struct text subscription_id);
struct message message_acknowledgement(const struct message *subscription);

typedef bool tool_test(struct text tool, void *context);

/* An answer to tools/list with only the tools that pass. If all do, it is the same answer. */
struct message message_keep_tools(const struct message *answer, tool_test *passes, void *context);

/* A queue is a buffer of messages that each end in NUL. */
void queue_add(struct bytes *queue, struct message message);

/* Takes out the message with that id, and gives it in the arena. It is no_message if none has. */
struct message queue_take(struct bytes *queue, struct text id);
