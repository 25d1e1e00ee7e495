/* Fetches from managers the secrets that a view or a server needs, and no others. */
#pragma once

#include "core/resolve/resolve.h"
#include "core/secrets/fetch.h"
#include "core/views/views.h"

/* Fetches what the view needs, and resolves again. Returns false if some of it is still missing. */
bool view_fetch_secrets(const struct view *view, struct result *result,
                        const struct fetch_options *options);

/* The same for one server. Gives it as it is then resolved, or NULL if that has failed. */
const struct server *server_fetch_secrets(struct result *result, const struct server *server,
                                          const struct fetch_options *options);

/* The same for these secrets. */
void result_fetch_secrets(struct result *result, const secret_list *secrets,
                          const struct fetch_options *options);

struct caller caller_of(const struct result *result, bool has_terminal);
