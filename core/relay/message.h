/* A JSON-RPC message, as its bytes and the spans (relay/span.h) of its few known members. */
#pragma once

#include "core/relay/span.h"

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_HEADER_MISMATCH = -32020,
    RPC_MISSING_CAPABILITY = -32021,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/* The last version with a handshake, and the first with none. The bridge passes on any other too.
 */
#define HANDSHAKE_VERSION "2025-11-25"
#define STATELESS_VERSION "2026-07-28"

struct message {
    struct text bytes;
    struct text id; /* empty if it is null, too */
    struct text method;
    struct text params;
    struct text result;
    struct text error;
};

/* Takes a checked span. False unless it is a request, a notification or an answer. */
bool message_read(struct text value, struct message *message);

/* For text that this program has made, or has read before. */
struct message message_of(struct text value);

typedef void message_visitor(const struct message *message, void *context);

/* Visits the message in any text, or each one of a batch. False if any of it is no message. */
bool messages_visit(struct text text, message_visitor *visit, void *context);

bool message_is_request(const struct message *message);
bool message_is_answer(const struct message *message);
bool message_calls(const struct message *message, const char *method);

/* The id that a notifications/cancelled names. Empty for any other message. */
struct text message_cancelled_id(const struct message *message);

/* 0 unless it is an error. */
long message_error_code(const struct message *message);

/* Whether two ids mean the same. A peer may write "\u00e9" back as "é", or 1.0 as 1. */
bool ids_match(struct text one, struct text other);

/* These make a message in the arena from spans. Without an id, a call is a notification. */
struct message message_call(struct text id, const char *method, struct text params);
struct message message_answer(struct text id, const char *member, struct text value);
struct message message_error(struct text id, int code, const char *sentence);

typedef bool tool_test(struct text tool, void *context);

/* An answer to tools/list with only the tools that pass. If all do, it is the same answer. */
struct message message_keep_tools(const struct message *answer, tool_test *passes, void *context);
