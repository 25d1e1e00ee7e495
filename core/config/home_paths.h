/*
 * Logins, link records and items in a store are named after the real path of their home folder, so
 * that two home folders share none. That path changes when the folder goes into the user's dotfiles
 * and leaves a link behind, and again whenever the dotfiles move. What was stored keeps its name,
 * and is found by the paths that the folder had before.
 */
#pragma once

#include "core/state/files.h"

/* The home folder's real path, followed by its former ones. */
string_list home_real_paths(const char *config_home, const struct environment *environment,
                            struct files *files);

/*
 * Notes where the home folder's links lead now, since nothing tells that after a move. Every
 * command that edits the folder calls it. A failure must not stop those, and the next one tries
 * again.
 */
void home_remember_path(const char *config_home, const struct environment *environment);
