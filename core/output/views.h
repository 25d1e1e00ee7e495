/* The last stage. One table describes the generated files; the mount and `render` share it. */
#pragma once

#include "core/clients/client.h"

enum view_folder { IN_SESSION, IN_CLIENTS, IN_LAUNCH };

struct view {
    const char *name;
    enum view_folder folder;
    bool explains; /* works precisely when the others do not */
    int (*generate)(struct result *result, struct text *content); /* or else: */
    const struct client *client;
};

enum { VIEW_COUNT = 14 };
extern const struct view views[VIEW_COUNT];

/* Both give NULL for an unknown name. */
const struct view *view_named(enum view_folder folder, const char *name);
const struct view *view_for_client(const char *client);
string_list view_client_names(void);

/* Relative to the session's folder. Not for IN_LAUNCH, whose folder has no fixed name. */
const char *view_path(const struct view *view);

/* Fails with -EIO, leaving the reason as an error among the result's findings. */
int view_generate(const struct view *view, struct result *result, struct text *content);

/* The explanation, with every client's notes in it. */
json_t *view_explanation(struct result *result);
