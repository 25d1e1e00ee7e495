/* What the bridge makes of a remote server's messages, before the client gets them. */
#pragma once

#include "core/relay/exchange.h"

/* Takes the message or batch in a reply to this exchange. False if it is no MCP message. */
bool answers_take(struct conversation *conversation, struct exchange *source, struct text text);

/*
 * For a server that no longer knows the session that this exchange was sent in. The exchange is
 * queued again, behind a renewal, if it did not run or may be repeated. Returns whether it was.
 */
bool answers_rejoin(struct conversation *conversation, struct exchange *exchange,
                    bool may_have_run);

/* Whether an error's text says that the session is unknown, which has no code of its own. */
bool says_session_is_gone(struct text said);

/* Opens the GET stream, if the session should have one and has none. */
void answers_listen(struct conversation *conversation);

extern const struct failure session_lost;
