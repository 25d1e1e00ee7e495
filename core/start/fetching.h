/* Between resolving and printing: the secrets that a view needs from managers, and no others. */
#pragma once

#include "core/views/views.h"
#include "core/resolve/resolve.h"
#include "core/secrets/fetch.h"

/* Whether the view shows a secret that has yet to be fetched. */
bool view_needs_manager(const struct view *view, const struct result *result);

/* Fetches what the view needs, and resolves again. Returns false if some of it is still missing. */
bool view_fetch_secrets(const struct view *view, struct result *result,
                        const struct fetch_options *options);

/* The same for these secrets. */
void result_fetch_secrets(struct result *result, const secret_list *secrets,
                          const struct fetch_options *options);

struct caller caller_of(const struct result *result, bool has_terminal);
