/* Recognises an entry that calls `mcpconf exec`, in any client's file. */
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

/*
 * Whether the call stands for the server of that name in our config. With other flags, or with a
 * profile but no --for, the user has written it to get a second, different server.
 */
bool exec_call_is_plain(const struct exec_call *call);
