/* The list of clients. A new client is a new file in this folder, and one row here. */
#pragma once

#include "core/clients/client.h"

/* Where two clients would recognise a file, the earlier one does. */
// clang-format off
#define EACH_CLIENT(row) \
    row(claude) \
    row(codex) \
    row(gemini) \
    row(crush) \
    row(opencode) \
    row(vscode) \
    row(mcporter) \
    row(continue) \
    row(copilot) \
    row(qwen) \
    row(kilo) \
    row(cline) \
    row(roo) \
    row(kiro) \
    row(cursor) \
    row(windsurf) \
    row(zed) \
    row(goose) \
    row(amp) \
    row(desktop) \
    row(hermes)
// clang-format on

#define DECLARE_CLIENT(name) extern const struct client name##_client;
EACH_CLIENT(DECLARE_CLIENT)

#define NUMBER_CLIENT(name) CLIENT_NUMBER_##name,
enum { EACH_CLIENT(NUMBER_CLIENT) CLIENT_COUNT };

/* The list ends with NULL. */
extern const struct client *const clients[];

/* Each returns NULL if there is no such client. */
const struct client *client_named(const char *name);
const struct client *client_for_program(const char *path);
const struct client *client_of_dialect(const struct dialect *dialect);

/* The files in which a repository may commit servers, the preferred one first. */
string_list client_project_files(void);

/* Whether a client keeps its user-level servers at this path by default. */
bool client_keeps_user_file(const char *path, const char *user_home);

string_list client_names(void);
