/* The path by which shims, launch files and linked entries name this program. */
#pragma once

/*
 * Nix, Homebrew and mise keep each version in a folder of its own, and a link to the current one.
 * So this gives the link by which the program was started, or the one that PATH finds, and only
 * failing both the file itself. The path is absolute. It is NULL if /proc does not tell.
 */
const char *own_program_path(const char *directory);
