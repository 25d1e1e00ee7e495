/*
 * OAuth's messages: forms, random words, a server's challenge, and one request with its JSON reply.
 */
#pragma once

#include "core/config/masking.h"
#include "core/http/transfer.h"

/*
 * Adds a field to a form, which is application/x-www-form-urlencoded, as OAuth's queries and bodies
 * are. It adds nothing for a value that is NULL or empty.
 */
void form_add(struct buffer *form, const char *name, const char *value);

/* Gives the decoded values of all fields with that name. A malformed value is NULL. */
string_list form_values(struct text form, const char *name);

/* Whether it is ASCII, with no space and no control character. */
bool is_printable_word(const char *word);

/*
 * Joins two sets of scopes, which have spaces in between or are NULL. The result has each once, in
 * order, and none that RFC 6749 does not allow. It is never NULL.
 */
const char *scope_union(const char *one, const char *other);

/* That many bytes, at most 256, from the kernel's generator, as text that is safe in a URL. */
const char *random_word(size_t bytes);

/*
 * What a server says in WWW-Authenticate when it refuses a request (RFC 9110, 6750 and 9728): the
 * parameters of its first Bearer challenge. Each is NULL if it is missing or empty.
 */
struct challenge {
    const char *error;
    const char *scope;
    const char *resource_metadata;
};

/* Takes any text, and NULL. Challenges of other schemes are passed over. */
struct challenge challenge_parse(const char *header);

enum { OAUTH_SECONDS = 10 };

#define ACCEPT_JSON "Accept: application/json"

/* How a server and its authorization server are reached. */
struct network_settings {
    const struct environment *environment; /* the session's, with its proxies and authorities */
    struct tls_files tls;
};

struct oauth_request {
    struct http_request http;
    const struct network_settings *via;
    struct redactor secrets; /* the request's secrets, which an error might quote */
    double seconds;          /* for the whole of it, redirects included; 0 for OAUTH_SECONDS */
    bool skips_body; /* A successful reply may be an endless stream, and only its status counts. */
};

/* All of it lives in the arena. */
struct oauth_reply {
    long status;           /* 0 if there is no whole reply */
    json_t *json;          /* NULL unless the body is JSON */
    const char *summary;   /* its status or error in the server's words, or why there is no reply */
    const char *challenge; /* the WWW-Authenticate headers, joined by commas, or NULL */
    const char *location;  /* of a redirect that was not followed, which counts as no reply */
    const char *error;     /* the body's OAuth error code, if any */
    bool has_succeeded;
};

/* Sends one request, and blocks until its reply has come. */
struct oauth_reply oauth_send(struct oauth_request request);

/* An OAuth error with its description, which may be NULL, and any setting that cures it. */
const char *error_label(const char *error, const char *description, const struct redactor *secrets);

/* NULL unless the member is a string that is not empty. */
const char *member_text(const json_t *object, const char *key);
