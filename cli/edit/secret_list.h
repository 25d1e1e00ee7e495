/* The names of the secrets that a profile has, and of those that it lacks. */
#pragma once

#include "cli/edit/config_edit.h"

/* name -> an object with "store" and "address". The store of a mere binding is "none". */
json_t *secrets_stored(const struct config_edit *config);

bool secret_is_stored(const struct config_edit *config, const char *name);

/* name -> the list of the servers that cannot do without it */
json_t *secrets_missing(const struct result *result);

/* With a "did you mean". Returns STATUS_FAILED. */
enum exit_status complain_of_unknown_secret(const struct config_edit *config, const char *name);
