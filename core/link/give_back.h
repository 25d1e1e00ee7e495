/* Giving a client its servers back, for `eject`. Nothing is saved here. */
#pragma once

#include "core/link/linked_file.h"
#include "core/start/fetching.h"

struct ejected {
    const char *name; /* in the client */
    const char *folder;
    const char *outcome;  /* in a few words, for the plan */
    string_list tokens;   /* the secrets whose values go back into the file */
    string_list referred; /* the stored secrets that the client must now find in its environment */
    bool has_dead_reference; /* The client will not expand a reference that it gets. */
    bool loses_filter;       /* The client has no key for the tool filter that `exec` applied. */
};

typedef VECTOR(struct ejected) ejected_list;

/*
 * Loads the profiles that the file's record names, unless `profiles` has them from another file.
 * Unless `fetching` is NULL, it also asks the managers for the secrets of the originals.
 */
void eject_prepare(const struct link_home *home, const struct found_file *found,
                   struct table *profiles, const struct fetch_options *fetching);

/*
 * Edits the file so that it needs no mcpconf, and empties its record. Without `gets_tokens`, every
 * secret becomes a reference. A secret that its manager could not give is a fault of the file.
 */
ejected_list eject_file(struct linked_file *file, const struct table *profiles, bool gets_tokens);

/* For `link --user --remove`. A later `eject` still gives back what the client had. */
void eject_only_entries(struct linked_file *file);

/* Whether git tracks the file. Inside a repository, the answer is yes if git cannot tell. */
bool file_is_tracked(const struct process_env *process, const char *real_path);
