/*
 * How `run` points a client at its servers. A launcher only reads files and fills in a plan, which
 * `run` then carries out. docs/clients.md has the reasons for each way in.
 */
#pragma once

#include <jansson.h>

#include "core/clients/argv.h"
#include "core/clients/client.h"
#include "core/state/files.h"

struct named_text {
    const char *name;
    struct text text;
};

struct launch_plan {
    string_list argv;
    VECTOR(struct named_text) variables;
    VECTOR(struct named_text) files; /* kept in memory, and reached through the run's folder */
    const char *link;                /* to be made in the client's own folder while it runs */
    const char *link_target;
    bool hands_over_folder; /* the client inherits the run's folder as RUN_FOLDER_FD */
    string_list remarks;    /* for the user */
};

/* High, because Node.js closes low descriptors for its children, and Gemini CLI restarts itself. */
enum { RUN_FOLDER_FD = 217 };

struct launch {
    const struct client *client;
    const struct environment *environment;
    const char *directory; /* that the command starts in */
    const char *workspace; /* that the client will work in */
    const char *tag;       /* unique to this run */
    const char *run_folder;
    const char
        *mounted_file; /* the launch file in the mount; NULL if there is none, or it differs */
    json_t *file;      /* its content */
    json_t *facts;     /* as in struct print_options */
    struct files files;
    struct launch_plan plan;
};

/* For the launchers. */

json_t *launch_servers(const struct launch *launch);
bool launch_exposes(const struct launch *launch, const char *name);

/* Whether our server of that name is read from that very file. */
bool launch_comes_from(const struct launch *launch, const char *name, const char *path);

/* Gives our server a name that is in neither `taken` nor our own file, and returns it. */
const char *launch_rename(struct launch *launch, const char *name, const json_t *taken);

/* Each returns the path that the client can read it at. */
const char *launch_add_file(struct launch *launch, const char *name, struct text content);
const char *launch_add_json(struct launch *launch, const char *name, const json_t *content);
const char *launch_config(struct launch *launch);

void launch_set(struct launch *launch, const char *variable, const char *value);
#define launch_remark(launch, ...) string_list_add(&(launch)->plan.remarks, format(__VA_ARGS__))

/* A client's config: NULL if it is not there, and a JSON null if it cannot be understood. */
json_t *launch_read(struct launch *launch, const char *path);

/* The path in that variable, else the place in the user's home. */
const char *launch_folder(const struct launch *launch, const char *variable, const char *in_home);

/* The workspace and the folders above it, nearest first, as far as / or the git root. */
enum reach { UP_TO_ROOT, UP_TO_GIT_ROOT };
string_list launch_folders_upward(struct launch *launch, enum reach reach);

/* Gives the user's own file with our servers added, for a client that reads only one file. */
const char *launch_config_over(struct launch *launch, const char *own_path);
