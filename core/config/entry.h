/* A server as one source has it: in the keys of mcp.json, but with no reference resolved. */
#pragma once

#include "core/base/findings.h"
#include "core/parse/node.h"

/* A parsed file that has servers. */
struct source {
    const char *path;
    const char *real_path; /* with links resolved, if known */
    const struct node *root;
    const struct dialect *dialect; /* if it is known, whatever the file's name */
    bool is_blank;                 /* It has not even a comment, as after a failed save. */
    bool is_project;
    bool is_own;      /* It is part of an mcpconf.yaml, and its root is the map of servers. */
    bool is_of_rule;  /* That part is under a folder rule. */
    bool is_switches; /* Its entries stand for a folder rule's `enable` and `disable`. */
    bool is_jailed;   /* A sandbox can rewrite it. */
};

typedef VECTOR(struct source) source_list;

enum server_status {
    SERVER_SERVED,
    SERVER_DISABLED,
    SERVER_MALFORMED,
    SERVER_WITHHELD, /* as configured, but a secret that it needs may not or cannot be given */
};

struct entry {
    struct text name;
    const char *label; /* the name, for messages */
    struct position at;
    const struct source *source;
    const struct dialect *dialect;
    const struct node *written; /* as its source has it */
    const struct node *node;
    enum server_status status;
    const struct entry *change; /* a later source's entry that changes this one, if any */

    /* What the rest of its file says about it. */
    bool is_off;
    json_t *only_tools;
    json_t *without_tools;
};

typedef VECTOR(struct entry *) entry_list;

/* A warning about an entry. A line of 0 means the entry's own. */
struct finding entry_finding(const struct entry *entry, unsigned line, const char *code,
                             const char *message, const char *cure);

/* Whether this value of "enabled" or "disabled", as text, switches a server off. */
bool switch_says_off(const char *key, struct text value);

/* By its own keys, with no reference resolved. */
bool entry_is_switched_off(const struct entry *entry);

/* Whether this change is a project's to the user's own server, whose limits it cannot loosen. */
bool entry_may_only_narrow(const struct entry *entry, const struct entry *change);
