/*
 * Resolves a request into servers, in three stages. inputs.h reads the files, and layers.h lays
 * their entries over each other. The last stage is here: it gives each reference its value, records
 * where that came from, and applies the rules of identity.
 */
#pragma once

#include "core/clients/dialect.h"
#include "core/resolve/inputs.h"

/* All that is known about one request. Every generated file is printed from this. */
struct result {
    const struct request *request;
    struct files *files;
    struct findings findings;
    struct findings inputs_findings; /* those of the first stage alone */
    struct inputs inputs;
    server_list servers;
    struct table tokens; /* login id -> struct secret */
    size_t unlisted;     /* references that the explanation only counts */
};

/* Runs the three stages. With an error among the findings there are no servers. */
struct result *resolve_request(const struct request *request, struct files *files);

/* Runs the last two stages on the inputs. It is called again once secrets have been fetched. */
void resolve_servers(struct result *result);

/*
 * Resolves one well-formed entry against a result's inputs, even if it is switched off. It keeps no
 * findings, and looks for no login.
 */
struct server resolve_alone(const struct result *result, const struct entry *entry);

/* Adds the error for a generated file that would be past its limit. */
void report_too_large(struct findings *findings, struct position at);

/* The server of this name in mcpconf.yaml, whatever its status, or NULL. */
const struct server *result_server(const struct result *result, const char *name);
