/* A server printed under a policy, for a client's file to be made from. */
#pragma once

#include "core/clients/dialect.h"

/* What a client's file is printed from, and how. */
struct print_options {
    const server_list *servers;
    const struct workspace *workspace;
    struct files *files;
    enum policy policy;
    struct findings *notes; /* gets what the client cannot express */

    /* For a launch file: the call of `exec` that a server's name is added to. Else empty. */
    string_list exec_argv;
    /* If given, it gets each entry's "file", "name", whether it is "exposed", and any "plain"
     * address. */
    json_t *facts;

    const struct client *client; /* if given, its time-outs and filters under "clients" count */
};

/* Members that are not given are NULL or 0. */
struct printed_server {
    enum transport transport;

    json_t *command;
    json_t *args;
    json_t *env;
    json_t *cwd;      /* absolute; the workspace by default, if that exists */
    bool has_own_cwd; /* one that differs from the workspace */

    json_t *url;
    json_t *headers;

    json_t *only_tools;
    json_t *without_tools;
    double timeout_seconds;
    double connect_timeout_seconds;
};

struct printed_server server_print(const struct server *server,
                                   const struct print_options *printing);
