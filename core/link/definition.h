/*
 * Servers as they are written, resolved with no shell and no workspace. Linking makes a client's
 * entries from them, and an import compares them with the entries that it has found.
 */
#pragma once

#include "core/clients/client.h"
#include "core/resolve/resolve.h"

/* Either value may be NULL, which equals only NULL. */
static inline bool are_equal(const json_t *one, const json_t *other)
{
    return one == other || json_equal(one, other);
}

/* Whether the object's member is `true`. */
static inline bool says(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* Gives NULL in place of a map or a list that has no members. */
static inline json_t *unless_empty(json_t *container)
{
    return json_array_size(container) + json_object_size(container) > 0 ? container : NULL;
}

/* The keys for TLS, which only Hermes shares with mcpconf.yaml. */
#define TLS_KEYS "ssl_verify", "client_cert", "client_key"

/* One server of a profile or of a folder rule. */
struct definition {
    struct server server;         /* resolved with no shell and no workspace, be it on or off */
    const struct result *context; /* that it was resolved in */
    bool is_on;
    json_t *start;      /* its keys that say how to start or reach it, as they are written */
    const char *digest; /* of those */
};

struct listed_entry {
    const struct entry *entry;
    const char *folder; /* of its rule, or NULL */
    bool is_change;     /* It is no whole server, and only changes one of its name. */
};

struct profile_servers {
    struct result *result; /* with its inputs, but no servers; no manager has been asked */
    struct result context; /* from comparison_context() */
    VECTOR(struct listed_entry) listed;
    struct table by_name;  /* a folder and a name -> struct entry, unless it is a change */
    struct table rules;    /* a folder -> its rule's member in the main mcpconf.yaml */
    struct table switches; /* a name that a rule switches or changes -> bool: does one enable it? */
    struct fault fault;    /* If this is set, there are no servers. */
};

/*
 * With no folder it loads a profile's servers and those of every rule. With one, it loads that
 * folder's, and a trusted project's too. Of the request, only the state and the process count.
 */
struct profile_servers *profile_servers_load(const struct request *request, const char *profile,
                                             const char *folder);

/* Lists the entries of the sources, and of a main mcpconf.yaml's rules. Set `result` first. */
void profile_servers_list(struct profile_servers *servers, const source_list *sources,
                          const struct node *main_root);

/* Resolves an entry even if it is switched off, and so has not been given its shape. */
struct server resolve_written(const struct result *context, const struct entry *entry);

struct definition definition_of(const struct profile_servers *servers, const struct entry *entry);

/* The folder's own server of that name, else the profile's, else NULL. The folder may be NULL. */
const struct definition *definition_named(const struct profile_servers *servers, const char *name,
                                          const char *folder);

/* Resolves the links in a path, as far as it exists. A relative one, or NULL, stays as it is. */
const char *real_folder(const char *path);

/* A key for a table, where a name counts only together with its folder. That may be NULL. */
struct text name_in_folder(const char *folder, const char *name);

/* Whether a server's absence from mcpconf.yaml can be taken as the user's wish. */
enum config_state {
    CONFIG_IS_SOUND,
    CONFIG_IS_EMPTY,    /* or missing */
    CONFIG_IS_MISTYPED, /* It, or a profile's, has an unknown top-level key or cannot be read. */
};

enum config_state config_state_of(const char *config_home);

/* Whether two entries start or reach the same server. */

/* The workspace for comparing. It does not exist, and leads through no mount that could be slow. */
#define NO_WORKSPACE "/.no-such-folder/workspace"

/*
 * A context to resolve entries in for comparing them. It has the result's stored secrets, but no
 * environment and no workspace, since those differ between clients.
 */
struct result comparison_context(const struct result *result);

/* What is compared of a server. Equal servers have equal text, which holds their secrets. */
struct match_key {
    const char *identity; /* how it is started or reached; NULL if it does not resolve */
    const char *url;      /* that it reaches, by itself or through mcp-remote; or NULL */
    enum { NO_PROXY, BARE_PROXY, PROXY_WITH_OPTIONS } proxy; /* whether it runs mcp-remote */
    bool has_yes_flag; /* npx -y, which is not in the identity: with no terminal npx assumes it */
};

/* Takes a server from resolve_alone() in such a context. */
struct match_key match_key_of(const struct result *comparison, const struct server *server);

/* The tool filter that this client gets, or with NULL that all get. It is "" if there is none. */
const char *filter_of(const struct server *server, const struct client *client);

/* The keys in which two identities differ, as in "args, env", or NULL. Either may be NULL. */
const char *identity_differences(const char *one, const char *other);
