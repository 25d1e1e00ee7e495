/* What a command line means to `run`: whose it is, and what that client will do with it. */
#pragma once

#include "cli/options.h"
#include "core/clients/argv.h"
#include "core/clients/client.h"

struct started_command {
    string_list argv;
    const char *program;         /* to execute; NULL if a client is not on the PATH */
    const struct client *client; /* NULL for any other command */
    bool has_placeholder;        /* {mcp} */
    bool is_launched;            /* its client's launcher is to point it at the servers */
    const char *workspace;
    bool picks_worktree; /* the client will move to a worktree that it chooses */
    bool detaches;       /* the client will outlive the command */
    const char *remark;  /* for the user, or NULL */
};

struct started_command command_understand(const struct invocation *invocation);

/* Whether the client is only asked for its version, a login or the like, so a shim steps aside. */
bool command_needs_no_servers(const struct client *client, const string_list *argv);

/* Returns a sentence if a company has closed the client to other servers, and else NULL. */
const char *command_why_managed(const struct client *client);

/* Puts the path in place of each {mcp}. */
void command_fill_placeholders(string_list *argv, const char *path);
