/*
 * The access log, which `mcpconf log` shows: who was given which server and secrets, or refused.
 *
 * It is a folder of numbered segments, with one JSON object on each line. A writer appends its line
 * to the newest segment in one write(). If that segment is full, it starts the next and removes the
 * oldest. Writers that do so at once all choose the same names, so none takes a lock or waits.
 */
#pragma once

#include "core/base/json.h"
#include "core/state/state.h"

enum { ACCESS_LOG_SEGMENTS = 8, ACCESS_LOG_SEGMENT_BYTES = 512 * 1024 };

enum access_event {
    ACCESS_START,   /* A server was started or called. */
    ACCESS_HEADERS, /* A header helper answered. Only logs of version 0.3 have it. */
    ACCESS_RENDER,  /* A whole file was made. */
    ACCESS_LOGIN,
    ACCESS_LOGOUT,
    ACCESS_TOKEN,
    ACCESS_REFUSED,
    ACCESS_EVENT_COUNT,
};

/* Each string is NULL where it is unknown, and may be any bytes. */
struct access_record {
    enum access_event event;
    const char *client;
    const char *folder; /* It is the workspace. */
    const char *profile;
    const char *server;  /* It is NULL for a whole file. */
    string_list secrets; /* These are names, never values. */
    const char *reason;  /* of a refusal, with its cure */
    time_t time;         /* The log sets it. */
};

const char *access_log_folder(const struct state *state);
const char *access_event_name(enum access_event event);

/*
 * Appends a record, with very long names and lists cut short. Any thread may call it. A server must
 * start even if the log cannot be written, so this never abandons the caller's work: running out of
 * memory is one more negative errno, after which the caller should carry on.
 */
int access_log_add(const struct state *state, const struct access_record *record);

/* Returns the error that access_log_add() would meet in the log's folder. It changes nothing. */
int access_log_check(const struct state *state);

/* How far a reader has come. A zeroed one is at the start. */
struct access_log_cursor {
    struct segment_cursor {
        uint64_t number;
        ino_t inode;
        size_t offset;
    } segments[ACCESS_LOG_SEGMENTS];
};

typedef VECTOR(struct access_record) access_record_list;

/*
 * Gives the records past the cursor, in the order of their writing, and advances it. A line that is
 * torn, foreign or of another version is passed over. A log that does not exist is empty.
 */
int access_log_read(const struct state *state, struct access_log_cursor *cursor,
                    access_record_list *records);
