/*
 * The rules that keep a server from the wrong account, which every view and command passes through:
 * secrets bound to servers and hosts, what an isolated profile may take, inherited servers that
 * need review, and a client that does not tell its folder. They judge what an entry asks for, so
 * they hold before any manager is asked. docs/identity.md describes them for users.
 */
#pragma once

#include "core/resolve/lookup.h"

/* Where guarded secrets lie. The list is empty until an entry of the render reads a file. */
typedef VECTOR(struct stored_secret) stored_secret_list;

/* One name or file that an entry asks for. */
struct demand {
    struct lookup lookup;
    const struct entry *layer; /* the entry, or the change to it, that asks */
    unsigned line;
    bool is_optional;    /* The server can start without a value. */
    struct text through; /* the name in a .env whose line expands this one, if there is one */
    const struct variable *env_file_line; /* that line, if it is in the entry's envFile */
};

typedef VECTOR(struct demand) demand_list;

/* Whether the demand is for an unset name that keeps its server off. */
bool demand_is_missing_secret(const struct inputs *inputs, const struct demand *demand);

/* Whether a served server would get the text ${TOKEN} for a secret. `exec` then starts none. */
bool use_is_missing_secret(const struct inputs *inputs, const struct use *use);

/*
 * Applies the rules to a served server. One that breaks a rule gets another status and a finding.
 * Any other gets the list of the variables that it may not inherit.
 */
void identity_check(stored_secret_list *stored, const struct scope *scope, demand_list demands,
                    struct server *server);

/* Returns the project's change to the env of one of the user's local servers, or NULL. */
const struct entry *project_change_to_env(const struct entry *entry);

/* Whether a project or a sandbox could send a remote server's secrets elsewhere than its URL. */
bool server_may_be_diverted(const struct server *server);

/* The next two are in account_settings.c. */

/*
 * Finds the written settings of a server that could choose an account or its data, such as
 * AWS_PROFILE=personal, a team's id or a database's host. A reference is no such setting, since
 * each profile gives it its own value. Only text that is known to be harmless is passed over.
 */
account_setting_list account_settings_of(const struct server *server, const char *user_home);

/* The names that a container takes from its engine's environment, as by `docker run -e NAME`. */
text_list variables_passed_by(const struct server *server);

/* The same for an entry as it is written, without the names that its own `env` has. */
text_list variables_passed_by_entry(const struct entry *entry);
