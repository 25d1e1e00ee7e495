/* How `run` points each client at its config. docs/clients.md has the reasons for each way in. */
#pragma once

#include "cli/messages.h"
#include "core/input/files.h"
#include "core/store/record.h"

struct launching {
    const struct surroundings *surroundings;
    const char *mount_folder;
    const char *session_folder;
    const char *tag; /* unique to this run */
    const json_t *explanation;
    struct files files;

    /* What a launcher may change, besides this process's environment. */
    string_list words;
    struct launch launch;
    const char *link; /* to be made in the client's own folder, for as long as it runs */
    const char *link_target;
};

/* NULL unless the command is a known client. */
const char *launcher_client_name(const struct launching *launching);

/* Replaces {mcp}; without one, lets the client's launcher do its work. */
void launcher_prepare(struct launching *launching);
enum exit_status launcher_make_link(const struct launching *launching);

/* The launchers. `config` is the path of the client's own file. */
void launch_claude(struct launching *launching, const char *config);
void launch_codex(struct launching *launching, const char *config);
void launch_gemini(struct launching *launching, const char *config);
void launch_opencode(struct launching *launching, const char *config);
void launch_mcporter(struct launching *launching, const char *config);

/* For them. */

/* Gives the session an unlisted folder, and returns the path of that file in it. */
const char *launch_file(struct launching *launching, const char *name);

/* Puts a word directly after the command's name. */
void prepend_argument(struct launching *launching, const char *word);

/* The value of --name=VALUE, --name VALUE, -xVALUE or -x VALUE; the last wins. NULL if absent. */
const char *flag_value(const struct launching *launching, const char *name, const char *letter);
void remove_flag(struct launching *launching, const char *name, const char *letter);

/* A folder and those above it, nearest first. */
string_list folders_upward(const char *folder);

/* A client's JSON config: NULL if it is not there, and a JSON null if it cannot be understood. */
json_t *read_client_json(struct launching *launching, const char *path);

/* The explanation's entries for the servers that the session serves. */
typedef VECTOR(const json_t *) json_list;
json_list served_servers(const struct launching *launching);

void set_variable(const char *name, const char *value);
