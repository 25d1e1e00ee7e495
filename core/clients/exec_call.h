/* Telling an entry that calls `mcpconf exec`, in any client's file, from a server of the user's. */
#pragma once

#include "core/parse/node.h"

struct exec_call {
    const char *program;
    const char *server;   /* its name in mcpconf.yaml */
    const char *client;   /* --for, which every linked entry has; else NULL */
    const char *profile;  /* --profile, or NULL */
    bool has_other_flags; /* such as those of a launch file */
};

/* Takes an entry as it is written, or as its dialect has rewritten it. */
bool exec_call_in(const struct node *entry, struct exec_call *call);

/* The same for a command and its arguments. */
bool exec_call_of(const string_list *argv, struct exec_call *call);

/* Whether it starts the server as the folder has it. Other flags make it a server of its own. */
bool exec_call_is_plain(const struct exec_call *call);
