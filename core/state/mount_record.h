/*
 * The flags of a mount, kept from its start until it is unmounted. So a mount that was killed comes
 * back as it was, and meanwhile its sessions keep their profile.
 */
#pragma once

#include "core/state/settings.h"
#include "core/state/state.h"

struct mount_record {
    struct settings settings;
    string_list fuse_options;
    const char *user_home;
    struct process_id daemon; /* none if there is no record */
};

/* All take a canonical folder. */
struct mount_record mount_record_load(const struct state *state, const char *folder);
int mount_record_save(const struct state *state, const char *folder,
                      const struct mount_record *record);
void mount_record_remove(const struct state *state, const char *folder);
