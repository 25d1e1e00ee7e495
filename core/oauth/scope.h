/* Sets of scopes, written as OAuth writes them: with spaces in between. NULL is the empty set. */
#pragma once

#include "core/oauth/discovery.h"

/* Each scope once, in order, and without any that RFC 6749 does not allow. Never NULL. */
const char *scope_union(const char *one, const char *other);
bool scope_has(const char *scope, const char *name);

/* The entry's scopes, else those that the server asks for, else all that it lists. */
const char *scope_to_request(const struct login_request *request, const struct discovery *found);

/* What the server has asked bridges for since the last login, so that the next can request it. */
const char *scope_wanted(const struct login_request *request);
void scope_add_wanted(const struct login_request *request, const char *scope);
void scope_forget_wanted(const struct login_request *request);
