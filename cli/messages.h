/* What commands print. */
#pragma once

#include <stdio.h>

#include "core/base/fault.h"
#include "core/views/explanation.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* One line on stderr, with any control character escaped. Returns STATUS_FAILED. */
#define complain(...) complain_line(format(__VA_ARGS__))
enum exit_status complain_line(const char *message);

/* The same, but returns STATUS_USAGE. */
#define complain_of_usage(...) (complain(__VA_ARGS__), STATUS_USAGE)

/* Says that a file could not be changed. Returns STATUS_FAILED. */
enum exit_status complain_of_file(const char *path, struct fault fault);

/* One line on stdout, likewise. */
#define say(...) say_line(format(__VA_ARGS__))
void say_line(const char *message);

/* The same on stderr, for what is no complaint. */
#define tell(...) tell_line(format(__VA_ARGS__))
void tell_line(const char *message);

void print_text(FILE *stream, struct text text);

/* Indented, on stdout, and fit for a terminal. */
void print_json(const json_t *value);

/* Colour is for a terminal, unless NO_COLOR says otherwise. */
enum colouring colouring_for(FILE *stream);

/* False, after a message, for an id that no session can have. */
bool check_session_id(const char *id);
