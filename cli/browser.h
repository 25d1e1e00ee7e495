#pragma once

#include "core/system/environment.h"

/*
 * Starts $BROWSER, else xdg-open, with no shell, and leaves it running. As for xdg-open, $BROWSER
 * lists commands with colons between them, and %s in one stands for the address. Returns false if
 * none could be started.
 */
bool browser_open(const struct environment *environment, const char *address);
