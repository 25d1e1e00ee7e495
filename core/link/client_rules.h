/*
 * What a client's own rules and its company's policy say of a server. They know it by its name, its
 * URL or its command, so a rename or a call of `exec` would slip it past them, or lock it out.
 */
#pragma once

#include "core/link/found.h"

/* The readable files in which a policy can name a URL or a command, parsed. */
found_list policy_load(const struct process_env *process, const struct client *client);

/*
 * The path of a file whose policy would treat the server otherwise once it calls `exec`, or NULL.
 */
const char *policy_naming(const found_list *policy, const struct server *server);

/* The path of any file of the client's that allows or denies this server or its tools, or NULL. */
const char *client_rule_naming(const struct process_env *process, const struct client *client,
                               const char *name);
