/* What the bridge makes of an HTTP reply: its status, its stream of events, and its end. */
#pragma once

#include "core/relay/exchange.h"

/* Acts on whatever has arrived for a running exchange. */
void replies_attend(struct conversation *conversation, struct exchange *exchange);
