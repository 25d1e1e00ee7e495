/*
 * What a server said last to a greeting or to a request for a list, kept in the state folder so
 * that it need not run to say it again. docs/formats.md has the format.
 */
#pragma once

#include "core/config/masking.h"
#include "core/relay/message.h"
#include "core/state/state.h"

/* Whose answers they are, and to which kind of client. */
struct kept_scope {
    const struct state *state;
    const char *server;    /* a digest of its profile, its definition and its folder */
    struct text handshake; /* the params of the client's `initialize`, if it has sent one */
};

/* Whether the request is for a list of tools, prompts, resources or their templates. */
bool asks_for_list(const struct message *request);

/* Whether it is that, or a greeting of either protocol. Only answers to these are kept. */
bool asks_for_description(const struct message *request);

/* Gives the answer under the request's id. It is no_message if none of use is kept. */
struct message kept_find(struct kept_scope scope, const struct message *request);

/* It returns false if the answer holds a secret, and so is not kept. Other failures are silent. */
bool kept_save(struct kept_scope scope, const struct message *request, const struct message *answer,
               const struct redactor *redactor);

void kept_forget(struct kept_scope scope, const struct message *request);

/*
 * A client that is asked for its roots needs the server's `instructions` before its folder and its
 * profile are known. So these are kept across folders, with `server` standing for the entry alone,
 * and are given out only where they cannot be another profile's or another folder's: once two
 * profiles have said the same, or if no other profile is possible; and not if the last two folders
 * have said different things.
 */
void kept_save_instructions(struct kept_scope scope, struct text instructions, const char *profile,
                            const char *folder, const struct redactor *redactor);

/* Gives the span, or an empty one. `only_profile` is NULL if several profiles are possible. */
struct text kept_instructions(struct kept_scope scope, const char *only_profile);
