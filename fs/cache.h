/* Keeps each generated file's latest render, and with it the promises Fresh and Quiet. */
#pragma once

#include "fs/filesystem.h"

/*
 * Gives a reference to the file's current version, rendering only if an input has changed.
 * Broken inputs give a failed version; -ENOENT means that the subject is gone.
 */
int cache_current_version(struct filesystem *filesystem, struct subject *subject,
                          const struct view *view, struct guard *guard, struct version **version);
