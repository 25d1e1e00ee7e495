/* Giving a client its servers back, or only taking our entries out. Nothing is saved here. */
#pragma once

#include "core/link/linked_file.h"
#include "core/secrets/declaration.h"

enum ejected_as {
    EJECTED_AS_IT_WAS,
    EJECTED_AS_IT_IS_NOW, /* from mcpconf.yaml: it was edited or added since, or has no record */
    EJECTED_TAKEN_OUT,    /* Only linking had put it there. */
    EJECTED_GONE,         /* Its server has been removed or switched off since. */
    EJECTED_UNFIT,        /* The client can take no such server by itself. */
    EJECTED_NAME_TAKEN,   /* The file has another entry of its name by now. */
};

struct ejected {
    const char *name; /* in the client */
    const char *folder;
    enum ejected_as as;
    string_list tokens;   /* the secrets whose values go back into the file */
    string_list referred; /* the stored secrets that the client must now find in its environment */
    bool has_dead_reference;
    bool loses_filter;
};

typedef VECTOR(struct ejected) ejected_list;

/* The managers' secrets in this profile that ejecting the recorded file needs. */
void eject_add_needs(const struct link_record *record, const struct result *profile,
                     struct table *secrets);

/* Those must have been fetched. One that could not be is a fault of the file. */
ejected_list config_eject(struct client_config *config);

/* For `link --user --remove`. A later `eject` still gives back what the client had. */
void config_unlink(struct client_config *config);
