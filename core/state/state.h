/*
 * The state folder, which any number of mounts and commands share. Readers take no lock, because
 * a file is only ever replaced whole. docs/architecture.md describes the format.
 */
#pragma once

#include "core/system/private_file.h"
#include "core/system/process.h"

struct store {
    const char *folder;
    struct realm realm;
};

const char *store_default_folder(const struct environment *environment);

/* Changes nothing. Fails with -EPROTO for a format that this version does not know. */
int store_open(const char *folder, struct store *store);

/* Makes the folder if need be. Fails with -EPERM if it is another user's. */
int store_prepare(const struct store *store);

/* Calls work(context) in an arena of its own, as the only writer. */
int store_write_locked(const struct store *store, int (*work)(void *context), void *context);

/* Replaces a file in one step. Only for use under store_write_locked(). */
int store_replace(const struct store *store, const char *path, struct text content,
                  enum durability durability);

/* Where those who fetch a secret wait for each other. */
const char *store_fetch_locks(const struct store *store);

/* Words an error from any of the store's modules, with its cure. */
const char *store_describe_error(const char *folder, int error);
