/*
 * The help, which is the text of help.txt. That file has a section for each command, under a line
 * such as "== enable, disable", and mcpconf(1) is made from it too.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Takes the name of a command, or of a group such as "secret". */
void print_help(FILE *stream, const char *name);

/* Prints only the lines that say how to call the command, on stderr. */
void print_usage(const char *name);

/* Lists the everyday commands, and with `is_whole` all the others. */
void print_overview(FILE *stream, bool is_whole);
