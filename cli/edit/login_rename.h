/* A login is kept under its server's name, so it must follow a rename. */
#pragma once

#include "cli/edit/config_edit.h"

/* For after the files are saved. Says which logins could not follow, and then fails. */
enum exit_status logins_rename(const struct config_edit *config, const char *name,
                               const char *new_name);
