/*
 * What tells a remote server whose request it is: the entry's headers, those of its header helper,
 * and the token of its OAuth login. Nothing here opens a browser or prompts, but a call may block
 * while it reads the store, refreshes the token or runs the helper.
 */
#pragma once

#include "core/http/transfer.h"
#include "core/relay/upstream.h"

struct credentials {
    const struct server_start *start;
    const struct login_request *login;
    const struct redactor *redactor;
    /* poll() reports it at a login or a logout; -1 until there has been a login or a rejection. */
    int waker;
    string_list headers;        /* the entry's */
    struct bytes newer_headers; /* lines from the header helper's latest run, which beat those */
    unsigned helper_runs;
    const char *entry_path; /* the login's entry; NULL if the server is not to use a login */

    /* These are as of the last read of the login's store. */
    int64_t entry_time; /* 0 if there was no entry */
    struct bytes token;
    struct token_lifetime lifetime;
    bool is_current; /* That read gave a token, or found that there is no login. */

    /* These are as of the last credentials_have_another_login(). */
    int64_t instance_time;
    struct bytes instance;
};

/* What one request was sent with, and what has been tried since. A new request has none. */
struct presented {
    struct bytes token;
    unsigned helper_runs;
    bool has_newer_headers, has_newer_token;
};

/* The fault has a cause if the entry cannot be used. The arguments must outlast the credentials. */
struct fault credentials_open(struct credentials *credentials, const struct server_start *start,
                              const struct redactor *redactor);
void credentials_close(struct credentials *credentials);

/*
 * Adds the credentials to a request's own headers, which win. It refreshes a token that is about to
 * expire, and else costs one stat(). Having no login is no failure, since the server may need none.
 */
struct failure credentials_add(struct credentials *credentials, struct presented *presented,
                               string_list *headers);

/*
 * Takes a reply of 401 or 403, and returns whether to send the request once more. If not, it sets
 * the failure, except for a 403 that is not about credentials.
 */
bool credentials_renew(struct credentials *credentials, struct presented *presented,
                       const struct transfer *transfer, struct failure *failure);

/* Whether there has been a login or a logout since the last call. A refresh is neither. */
bool credentials_have_another_login(struct credentials *credentials);

/* Opens the waker anew, as it must be after each report. */
void credentials_listen(struct credentials *credentials);

/* What the server said to that request, short and with secrets masked, the token included. */
const char *credentials_quote(const struct credentials *credentials,
                              const struct presented *presented, struct text said);
