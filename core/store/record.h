/* One session, and the bytes that it is stored as. */
#pragma once

#include "core/store/settings.h"
#include "core/system/process.h"

/* What `mcpconf run` found out for the client that it starts. All NULL without one. */
struct launch {
    const char *folder; /* the name of the session's unlisted folder for that client */
    const char *base;   /* the user's own file, which ours must include */
    const char *names;  /* JSON: the servers to rename or switch off */
};

struct session {
    struct settings settings;
    struct process_id owner;  /* the session ends with this process, if any */
    struct process_id keeper; /* has the session's environment and directory, if any */
    struct realm realm;       /* of those two */
    bool made_by_hook;
    struct launch launch;
};

struct text record_encode(const struct session *session);

/* Fails with -EUCLEAN unless the record is whole and valid. */
int record_decode(struct text record, struct session *session);
