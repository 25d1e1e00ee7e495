/*
 * What a render has to tell the user. A finding names files, fields and variables, and never
 * quotes a value or a line: either could be a secret.
 */
#pragma once

#include "core/base/text.h"

enum level {
    LEVEL_ERROR,   /* the configs cannot be read */
    LEVEL_WARNING, /* they can, but probably not as meant */
    LEVEL_NOTE,    /* one client cannot express something */
    LEVEL_COUNT,
};

struct position {
    const char *file;
    unsigned line;   /* from 1; 0 if unknown */
    unsigned column; /* likewise */
};

/* Each kind has a code, which is stable for programs, a level, and whether it fails --strict. */
// clang-format off
#define EACH_FINDING_KIND(row) \
    row(UNUSABLE_FILE, "unusable-file", LEVEL_ERROR, true) \
    row(SYNTAX, "syntax", LEVEL_ERROR, true) \
    row(BAD_PROFILE, "bad-profile", LEVEL_ERROR, true) \
    row(MISSING_PROFILE, "missing-profile", LEVEL_ERROR, true) \
    row(DAMAGED_SESSION, "damaged-session", LEVEL_ERROR, true) \
    row(MISSING_SESSION, "missing-session", LEVEL_ERROR, true) \
    row(TOO_LARGE, "too-large", LEVEL_ERROR, true) \
    row(TOO_DEEP, "too-deep", LEVEL_ERROR, true) \
    row(UNSET, "unset", LEVEL_WARNING, true) \
    row(UNSET_OPTIONAL, "unset", LEVEL_WARNING, false) \
    row(NOT_UTF8, "not-utf8", LEVEL_WARNING, false) \
    row(EDITOR_REFERENCE, "editor-reference", LEVEL_WARNING, true) \
    row(BLANK_SECRET, "blank-secret", LEVEL_WARNING, true) \
    row(MANAGER_ADDRESS, "manager-address", LEVEL_WARNING, true) \
    row(PADDED_SECRET, "padded-secret", LEVEL_WARNING, false) \
    row(LOOKALIKE, "lookalike", LEVEL_WARNING, false) \
    row(BROAD_WORKSPACE, "broad-workspace", LEVEL_WARNING, false) \
    row(UNKNOWN_KEY, "unknown-key", LEVEL_WARNING, true) \
    row(NEAR_KEY, "unknown-key", LEVEL_WARNING, false) \
    row(WRONG_KIND, "wrong-kind", LEVEL_WARNING, true) \
    row(UNKNOWN_CLIENT, "unknown-client", LEVEL_WARNING, true) \
    row(MISSPELT_PROFILE, "missing-profile", LEVEL_WARNING, true) \
    row(MALFORMED_SERVER, "malformed-server", LEVEL_WARNING, true) \
    row(FETCH_FAILED, "fetch-failed", LEVEL_WARNING, true) \
    row(INHERITED_SECRET, "inherited-secret", LEVEL_WARNING, false) \
    row(UNSET_SECRET, "unset-secret", LEVEL_WARNING, true) \
    row(BOUND_SECRET, "bound-secret", LEVEL_WARNING, true) \
    row(FOREIGN_SECRETS, "foreign-secrets", LEVEL_WARNING, true) \
    row(NEEDS_REVIEW, "needs-review", LEVEL_WARNING, true) \
    row(UNKNOWN_FOLDER, "unknown-folder", LEVEL_WARNING, true) \
    row(SECRETS_WITHHELD, "secrets-withheld", LEVEL_WARNING, false) \
    row(NO_LOGIN, "no-login", LEVEL_WARNING, false) \
    row(READABLE_SECRETS, "readable-secrets", LEVEL_WARNING, false) \
    row(UNREADABLE_LINE, "unreadable-line", LEVEL_WARNING, false) \
    row(UNUSABLE_ENV_FILE, "unusable-env-file", LEVEL_WARNING, false) \
    row(COPIED_SECRET, "copied-secret", LEVEL_WARNING, false) \
    row(UNTRUSTED_PROJECT, "untrusted-project", LEVEL_WARNING, false) \
    row(NO_SOURCE, "no-source", LEVEL_WARNING, false) \
    row(NO_SERVERS, "no-servers", LEVEL_WARNING, false) \
    row(EMPTY_SOURCE, "no-servers", LEVEL_WARNING, true) \
    row(IGNORED_SERVERS, "ignored-servers", LEVEL_WARNING, false) \
    row(STAND_IN, "stand-in", LEVEL_WARNING, false) \
    row(LINKED_ENTRY, "linked-entry", LEVEL_NOTE, false) \
    row(CLIENT_LIMIT, "client-limit", LEVEL_NOTE, false) \
    row(MINOR_CLIENT_LIMIT, "client-limit", LEVEL_NOTE, false) \
    row(SECRET_IN_LAUNCH_FILE, "secret-in-launch-file", LEVEL_NOTE, false)
// clang-format on

#define NUMBER_FINDING(name, code, level, fails_strict) FINDING_##name,
enum finding_kind { EACH_FINDING_KIND(NUMBER_FINDING) };

struct finding {
    enum finding_kind kind;
    struct position at;
    const char *message;
    const char *cure;
    const char *server; /* NULL unless the finding is about one server */
    const char *client; /* NULL unless it is about one client */
};

struct findings {
    VECTOR(struct finding) listed[LEVEL_COUNT];
    size_t unlisted; /* So many more came after a level was full, and were only counted. */
    bool fails_strict;
};

const char *finding_code(enum finding_kind kind);
enum level finding_level(enum finding_kind kind);

/* Whether the finding is of any of these kinds. */
#define finding_is_of(finding, ...) finding_is_among(finding, (const int[]){__VA_ARGS__, -1})
bool finding_is_among(const struct finding *finding, const int *wanted);

void findings_add(struct findings *findings, struct finding finding);

/* Adds a finding that is about no server and no client. */
void findings_report(struct findings *findings, enum finding_kind kind, struct position at,
                     const char *message, const char *cure);

/* Gives a copy that can be added to without changing the original. */
struct findings findings_copy(const struct findings *findings);

/* Whether further findings of this level are only counted, so that a message would be wasted. */
bool findings_are_full(const struct findings *findings, enum level level);

bool findings_have_error(const struct findings *findings);

/* "file:line:column", as far as known. */
const char *position_label(struct position at);

/* The message, after its position if it has a file. */
const char *finding_placed_message(const struct finding *finding);
