/* The last stage: the generated files, each a function of a result. The mount and `render` share
 * it. */
#pragma once

#include "core/adapter/translation.h"
#include "core/base/digest.h"
#include "core/output/view_folder.h"
#include "core/resolve/resolve.h"

/* A generated file. Nothing here allocates to find or list one. */
struct view {
    const char *name;
    enum view_folder folder;
    bool reveals;  /* all that a server has */
    bool explains; /* works precisely when the others do not */
    int (*generate)(const struct result *result,
                    struct text *content); /* unless the folder or client tells */
    const struct client *client;
    unsigned number;                /* below view_limit() */
    char server[SHA256_DIGITS + 1]; /* in IN_EXEC, where all views have one number */
};

unsigned view_limit(void);

/* Each gives a view with no name where there is none. */
struct view view_numbered(unsigned number);
struct view view_named(enum view_folder folder, const char *name);
struct view view_for_client(enum view_folder folder, const char *client);

/* A per-session mount has only these: a sandbox cannot run `exec`. */
bool view_folder_suits_sandbox(enum view_folder folder);

bool view_is_listed(const struct view *view);
string_list view_client_names(void);

/* NULL for the session's own folder. */
const char *view_folder_name(enum view_folder folder);

/* Relative to the session's folder. */
const char *view_path(const struct view *view);

/* Fails with -EIO, and then the reason is an error among the result's findings or the notes. */
int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content);

/* The explanation, with every client's notes in it. */
json_t *view_explanation(const struct result *result);

struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes);
