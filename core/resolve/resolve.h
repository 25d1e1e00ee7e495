/* The third stage: gives each reference its value, and records where that came from. */
#pragma once

#include "core/clients/dialect.h"
#include "core/resolve/inputs.h"

/* All that is known about one request. Every generated file is printed from this. */
struct result {
    const struct request *request;
    struct files *files;
    struct findings findings;
    struct findings inputs_findings; /* the first of those */
    struct inputs inputs;
    server_list servers;
    struct table tokens; /* login id -> struct secret */
    size_t unlisted;     /* references that the explanation only counts */
};

/* Runs the three stages. With an error among the findings there are no servers. */
struct result *resolve_request(const struct request *request, struct files *files);

/* The last two of them, for a result that has its inputs. */
void resolve_servers(struct result *result);

/* After secrets have been fetched. */
void resolve_again(struct result *result);

/* One well-formed entry against a result's inputs, be it switched on or off. It keeps no findings.
 */
struct server resolve_alone(const struct result *result, const struct entry *entry);

/* The error for a generated file that would be past its limit. */
void report_too_large(struct findings *findings, struct position at);
