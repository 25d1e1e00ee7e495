#include "core/state/access_log.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/base/path.h"
#include "core/system/user_file.h"

/* Each line has the version, so that two releases can write to one segment. */
enum { FORMAT_VERSION = 1, MOST_NAMES_BYTES = 16 * 1024 };

static const char *const event_names[ACCESS_EVENT_COUNT] = {
    [ACCESS_START] = "start",     [ACCESS_HEADERS] = "headers", [ACCESS_RENDER] = "render",
    [ACCESS_LOGIN] = "login",     [ACCESS_LOGOUT] = "logout",   [ACCESS_TOKEN] = "token",
    [ACCESS_REFUSED] = "refused",
};

const char *access_event_name(enum access_event event)
{
    return event_names[event];
}

const char *access_log_folder(const struct state *state)
{
    return path_join(state->folder, "access-log");
}

/* A record's line */

static json_t *encode_string(const char *string)
{
    return json_from_label(string ? format("%.*s", PATH_MAX, string) : NULL);
}

static json_t *encode_names(const string_list *names)
{
    json_t *encoded = json_array();
    size_t count = 0;
    for (size_t bytes = 0; count < names->count && bytes < MOST_NAMES_BYTES; count++) {
        json_array_append(encoded, encode_string(names->items[count]));
        bytes += strlen(names->items[count]) + strlen("\"\", ");
    }
    if (count < names->count)
        json_array_append(encoded, json_string(format("(%zu more)", names->count - count)));
    return encoded;
}

static bool decode(struct text line, struct access_record *record)
{
    const json_int_t year_10000 = 253402300800;
    const json_t *object = json_loadb(line.data, line.size, 0, NULL);
    const json_int_t time = json_integer_value(json_object_get(object, "time"));
    *record = (struct access_record){
        .client = json_member_string(object, "client"),
        .folder = json_member_string(object, "folder"),
        .profile = json_member_string(object, "profile"),
        .server = json_member_string(object, "server"),
        .secrets = json_strings(json_object_get(object, "secrets")),
        .reason = json_member_string(object, "reason"),
        .time = (time_t)time,
    };
    const struct text event = json_text(json_object_get(object, "event"));
    while (record->event < ACCESS_EVENT_COUNT && !text_is(event, event_names[record->event]))
        record->event++;
    return json_integer_value(json_object_get(object, "v")) == FORMAT_VERSION &&
           record->event < ACCESS_EVENT_COUNT && time > 0 && time < year_10000;
}

/* Segments */

static const char *segment_path(const struct state *state, uint64_t number)
{
    return format("%s/%08" PRIu64 ".jsonl", access_log_folder(state), number);
}

/* Finds the newest segment, which is 1 in an empty log, and removes those below `first_kept`. */
static int scan_segments(const struct state *state, uint64_t first_kept, uint64_t *newest)
{
    string_list names = {0};
    const int error = io_list_folder(access_log_folder(state), &names);
    *newest = 1;
    FOR_EACH(name, &names) {
        const uint64_t number = strtoull(*name, NULL, 10);
        const char *path = segment_path(state, number);
        if (number > INT64_MAX || !text_is(path_basename(path), *name))
            continue;
        *newest = MAX(*newest, number);
        if (number < first_kept)
            io_remove(path);
    }
    return error == -ENOENT ? 0 : error;
}

static uint64_t first_kept_with(uint64_t newest)
{
    return newest > ACCESS_LOG_SEGMENTS ? newest - ACCESS_LOG_SEGMENTS + 1 : 1;
}

/* Writing */

struct addition {
    const struct state *state;
    const struct access_record *record;
};

static int add(void *context)
{
    const struct addition *addition = context;
    const struct state *state = addition->state;
    const struct access_record *record = addition->record;
    const json_t *object =
        json_pack("{si sI ss so so so so so so*}", "v", FORMAT_VERSION, "time",
                  (json_int_t)clock_of_files().tv_sec, "event", event_names[record->event],
                  "client", encode_string(record->client), "folder", encode_string(record->folder),
                  "profile", encode_string(record->profile), "server",
                  encode_string(record->server), "secrets", encode_names(&record->secrets),
                  "reason", record->reason ? encode_string(record->reason) : NULL);
    const struct text line = text_of(format("%s\n", json_line(object)));

    /* Under sudo, root would leave a file that the user cannot append to. */
    struct stat status;
    if (status_of(path_join(state->folder, "."), STATUS_AS_LSTAT, &status) == 0 &&
        status.st_uid != process_own_user())
        return -EPERM;
    uint64_t newest = 0;
    int error = io_make_folders(access_log_folder(state));
    if (error < 0 || (error = scan_segments(state, 0, &newest)) < 0)
        return error;
    for (uint64_t number = newest;; number++) {
        if (number > newest)
            scan_segments(state, first_kept_with(number), &(uint64_t){0});
        error = private_append_line(segment_path(state, number), line, ACCESS_LOG_SEGMENT_BYTES);
        if (error != -EOVERFLOW || number + 1 == newest + ACCESS_LOG_SEGMENTS)
            return error;
    }
}

int access_log_add(const struct state *state, const struct access_record *record)
{
    return arena_run(add, &(struct addition){state, record});
}

int access_log_check(const struct state *state)
{
    uint64_t newest;
    int error = scan_segments(state, 0, &newest);
    if (error == 0)
        error = user_file_check(access_log_folder(state));
    return error < 0 ? error : user_file_check(segment_path(state, newest));
}

/* Reading */

static int read_segment(const char *path, uint64_t number, struct segment_cursor *cursor,
                        access_record_list *records)
{
    struct stat status;
    int error = status_of(path, STATUS_AS_LSTAT, &status);
    if (error < 0 || !S_ISREG(status.st_mode))
        return error;
    const size_t size = (size_t)status.st_size;
    if (cursor->number != number || cursor->inode != status.st_ino || cursor->offset > size)
        *cursor = (struct segment_cursor){number, status.st_ino};
    struct text content = text_of("");
    if (cursor->offset < size)
        error =
            io_read_file(path, (size_t)ACCESS_LOG_SEGMENTS * ACCESS_LOG_SEGMENT_BYTES, &content);
    /* A last line with no newline may be half written, so it is left for the next time. */
    struct text rest = text_slice(content, cursor->offset, SIZE_MAX);
    for (struct access_record record; text_contains(rest, "\n");
         cursor->offset = content.size - rest.size)
        if (decode(text_take_until(&rest, '\n'), &record))
            *VECTOR_ADD(records) = record;
    return error;
}

int access_log_read(const struct state *state, struct access_log_cursor *cursor,
                    access_record_list *records)
{
    uint64_t newest;
    int error = scan_segments(state, 0, &newest);
    for (uint64_t number = first_kept_with(newest); error == 0 && number <= newest; number++) {
        error = read_segment(segment_path(state, number), number,
                             &cursor->segments[number % ACCESS_LOG_SEGMENTS], records);
        /* A writer may have just removed it, and one that is too large is none of ours. */
        error = error == -ENOENT || error == -EFBIG ? 0 : error;
    }
    return error;
}
