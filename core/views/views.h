/*
 * The generated files, called views. Each is a function of a result, and the mount and the commands
 * share them.
 */
#pragma once

#include "core/base/findings.h"
#include "core/config/value.h"

struct client;
struct print_options;
struct result;

/* The folders of a session. */
enum view_folder { IN_SESSION, IN_CLIENTS, IN_LAUNCH, VIEW_FOLDER_COUNT };

/* Which secrets a view shows, and so which must be fetched before it is made. */
enum shown_secrets {
    SHOWS_NO_SECRETS,
    SHOWS_ALL_SECRETS,
    SHOWS_UNDEFERRED_SECRETS, /* those that its client's launch file cannot leave to `exec` */
};

/* A generated file. Nothing here allocates to find or list one. */
struct view {
    const char *name;
    enum view_folder folder; /* A config in launch/ calls `exec`. Any other has logins' tokens. */
    enum shown_secrets secrets; /* SHOWS_NO_SECRETS may be set on any config, to mask it. */
    /* An explanation can be read even when the config has errors. */
    enum { IS_CONFIG, IS_EXPLANATION_TEXT, IS_EXPLANATION_JSON } content;
    unsigned number; /* below view_limit() */
    const struct client *client;
};

unsigned view_limit(void);

/* Each of these gives a view whose name is NULL if there is no such view. */
struct view view_numbered(unsigned number);
struct view view_named(enum view_folder folder, const char *name);
struct view view_for_client(enum view_folder folder, const char *client);

bool view_is_listed_in(const struct view *view, enum view_folder folder);
string_list view_client_names(void);

/* NULL for the session's own folder. */
const char *view_folder_name(enum view_folder folder);

/* The view's path in its session's folder. */
const char *view_path(const struct view *view);

/*
 * Makes a view's bytes. It fails with -EIO, and then the result's findings or the notes have the
 * reason as an error.
 */
int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content);

/* Lists all the values that the view shows unmasked, with any logins' tokens. */
struct value view_plain_values(const struct view *view, const struct result *result);

/* What a client's file or a start is printed from. The notes may be NULL. */
struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes);

/* The same for a launch file, whose entries call `exec` in a way that finds this result again. */
struct print_options launch_options_for(const struct result *result, enum policy policy,
                                        struct findings *notes);

/* The result as an explanation describes it: within its limits, and with every client's notes. */
struct result result_to_explain(const struct result *result);
