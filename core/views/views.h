/* The generated files, each a function of a result. The mount and the commands share them. */
#pragma once

#include "core/base/digest.h"
#include "core/base/findings.h"
#include "core/config/value.h"

struct client;
struct result;

/* The folders of a session. Those from IN_REDACTED on are for our own commands, and not listed. */
enum view_folder {
    IN_SESSION,
    IN_CLIENTS,
    IN_LAUNCH,
    IN_REDACTED, /* the clients' files with secrets masked */
    IN_REDACTED_LAUNCH,
    IN_RUN,  /* what `run` needs, for each client and for any other command */
    IN_EXEC, /* what `exec` needs, under the digest of a server's name and any client's name */
    VIEW_FOLDER_COUNT,
};

/* Which secrets a view shows, and so which must be fetched before it is made. */
enum shown_secrets {
    SHOWS_NO_SECRETS,
    SHOWS_ALL_SECRETS,
    SHOWS_UNDEFERRED_SECRETS, /* those that its client's launch file cannot leave to `exec` */
    SHOWS_ONE_SERVER,         /* it is read once, by `exec`, so it is not cached */
};

struct view;

struct view_kind {
    enum view_folder folder;
    const char *name; /* NULL where each client has a view of this kind */
    int (*generate)(const struct view *view, const struct result *result, struct findings *notes,
                    struct text *content);
    enum shown_secrets secrets;
    bool is_public;      /* users' programs read it, and may watch it for changes */
    bool is_launch_file; /* its entries call `exec` */
    bool shows_logins;   /* its entries have their logins' tokens, be they masked or not */
    bool reports_errors; /* it can be read when the config has errors */
};

/* A generated file. Nothing here allocates to find or list one. */
struct view {
    const char *name;
    const struct view_kind *kind;
    const struct client *client;
    unsigned number;                /* below view_limit() */
    char server[SHA256_DIGITS + 1]; /* for SHOWS_ONE_SERVER, whose views share their numbers */
};

unsigned view_limit(void);

/* Each gives a view with no name where there is none. */
struct view view_numbered(unsigned number);
struct view view_named(enum view_folder folder, const char *name);
struct view view_for_client(enum view_folder folder, const char *client);

/* Takes NULL for no client. */
struct view view_for_exec(const char *server, const struct client *client);

/* A per-session mount has only these: a sandbox cannot run `exec`. */
bool view_folder_suits_sandbox(enum view_folder folder);

bool view_is_listed_in(const struct view *view, enum view_folder folder);
string_list view_client_names(void);

/* NULL for the session's own folder. */
const char *view_folder_name(enum view_folder folder);

/* Relative to the session's folder. */
const char *view_path(const struct view *view);

/* Fails with -EIO, and then the reason is an error among the result's findings or the notes. */
int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content);

/* The result as this view shows it, which may give findings. */
const struct result *view_result(const struct view *view, const struct result *result,
                                 struct findings *notes);

/* The explanation, with every client's notes in it. */
json_t *view_explanation(const struct result *result);
