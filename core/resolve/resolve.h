/* The third stage: gives each reference its value, and records where that came from. */
#pragma once

#include "core/resolve/binding.h"

/* One reference, for the explanation. It holds no value. */
struct use {
    const char *written;
    const char *name;
    const char *field;
    unsigned line;
    enum origin origin;
    struct position defined_at;
};

struct resolved {
    const struct server *server;
    enum server_status status;
    json_t *config;                   /* as in mcp.json; NULL unless served */
    const struct variables *env_file; /* what was merged from its envFile, if anything */
    VECTOR(struct use) uses;
};

/* All that is known about one request. Every generated file is printed from this. */
struct result {
    const struct request *request;
    struct files *files;
    struct findings findings;
    struct inputs inputs;
    VECTOR(struct resolved) servers;
    size_t unlisted; /* references and servers that the explanation only counts */
};

/* Runs the three stages. With an error among the findings there are no servers. */
struct result *resolve_request(const struct request *request, struct files *files);

/* The last two of them, for a result that has its inputs. */
void resolve_servers(struct result *result);

/* Replaces every config with one whose secrets are masked. */
void result_mask_configs(struct result *result);

/* The error for a generated file that would be past its limit. */
void result_report_too_large(struct result *result, struct position at);
