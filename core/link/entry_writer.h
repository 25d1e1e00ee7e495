/* A server of mcpconf.yaml, written so that a client starts or reaches it with no help. */
#pragma once

#include "core/link/linked_file.h"

struct native_options {
    const struct inputs *inputs; /* that have the values of `revealed` */
    struct table revealed;   /* the secrets that lay in this entry; any other stays a reference */
    struct table referred;   /* gets the names of the stored secrets that it refers to */
    bool has_dead_reference; /* It is set if the client will not expand one of the references. */
};

/* Its start keys, in the client's dialect. NULL if the client can take no such server. */
json_t *native_keys(const struct client *client, const struct definition *definition,
                    struct native_options *options);
