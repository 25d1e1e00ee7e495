/*
 * A server as one source file describes it. Its dialect has put it into the keys of mcp.json, but
 * no reference is resolved yet. core/config/server.h has the resolved form.
 */
#pragma once

#include "core/base/findings.h"
#include "core/parse/node.h"

/* A parsed file that has servers. */
struct source {
    const char *path;
    const char *real_path; /* with links resolved, if known */
    const struct node *root;
    const struct dialect *dialect; /* if it is known, whatever the file's name */
    const char *folder;            /* a project's root, if the workspace lies below it */
    bool is_blank;                 /* The file has not even a comment, as after a failed save. */
    bool is_project;
    bool is_own;       /* The source is the `mcp_servers` map of an mcpconf.yaml. */
    bool is_of_rule;   /* That map stands under a folder rule. */
    bool is_switches;  /* The source is made up from a folder rule's `enable` and `disable`. */
    bool is_inherited; /* The source was written for another profile. */
    bool is_jailed;    /* A sandbox can rewrite the file. */
};

typedef VECTOR(struct source) source_list;

enum server_status {
    SERVER_SERVED,
    SERVER_DISABLED,
    SERVER_MALFORMED,
    /* It is switched on, but needs a secret that may not or cannot be given. */
    SERVER_WITHHELD,
    SERVER_NEEDS_REVIEW, /* It is another profile's, with settings that may choose its account. */
};

struct entry {
    struct text name;
    const char *label; /* the name, for messages */
    struct position at;
    const struct source *source;
    const struct dialect *dialect;
    /* the entry exactly as its source has it, before its dialect changed any key */
    const struct node *written;
    const struct node *node;
    enum server_status status;
    const struct entry *change; /* a later source's entry that changes this one, if any */

    /* Some clients keep these outside the entry, such as Gemini CLI's mcp.excluded. */
    bool is_off;
    json_t *only_tools;
    json_t *without_tools;
};

typedef VECTOR(struct entry *) entry_list;

/* Adds a finding about the entry. A line of 0 means the entry's own. */
void entry_report(struct findings *findings, const struct entry *entry, unsigned line,
                  enum finding_kind kind, const char *message, const char *cure);

enum truth { SAYS_NO, SAYS_YES, SAYS_NEITHER };

/* Reads a switch as text, since one from a reference has no type. */
enum truth truth_of(struct text value);

/* Whether the entry's keys, or the rest of its file, switch it off. No reference is resolved. */
bool entry_is_switched_off(const struct entry *entry);

/* Whether the entry was written for another profile, and no file or rule of this one reviews it. */
bool entry_is_only_inherited(const struct entry *entry);

/* Whether a project makes this change to a server of the user's, and so may only tighten limits. */
bool entry_may_only_narrow(const struct entry *entry, const struct entry *change);
