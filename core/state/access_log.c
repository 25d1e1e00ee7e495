#include "core/state/access_log.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/status.h"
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

static struct text encode(const struct access_record *record, time_t now)
{
    const json_t *line = json_pack(
        "{si sI ss so so so so so}", "v", FORMAT_VERSION, "time", (json_int_t)now, "event",
        event_names[record->event], "client", encode_string(record->client), "folder",
        encode_string(record->folder), "profile", encode_string(record->profile), "server",
        encode_string(record->server), "secrets", encode_names(&record->secrets));
    return text_of(format("%s\n", json_line(line)));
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
        .time = (time_t)time,
    };
    const struct text event = json_text(json_object_get(object, "event"));
    while (record->event < ACCESS_EVENT_COUNT && !text_is(event, event_names[record->event]))
        record->event++;
    return json_integer_value(json_object_get(object, "v")) == FORMAT_VERSION &&
           record->event < ACCESS_EVENT_COUNT && time > 0 && time < year_10000;
}

/* Segments */

struct segments {
    const char *folder;
    VECTOR(uint64_t) numbers;
    uint64_t newest; /* It is 1 in an empty log. */
};

static const char *segment_name(uint64_t number)
{
    return format("%08" PRIu64 ".jsonl", number);
}

static const char *segment_path(const struct segments *segments, uint64_t number)
{
    return path_join(segments->folder, segment_name(number));
}

static int list_segments(const struct state *state, struct segments *segments)
{
    *segments = (struct segments){access_log_folder(state), .newest = 1};
    string_list names = {0};
    const int error = io_list_folder(segments->folder, &names);
    FOR_EACH(name, &names) {
        const uint64_t number = strtoull(*name, NULL, 10);
        if (number > INT64_MAX || strcmp(*name, segment_name(number)) != 0)
            continue;
        *VECTOR_ADD(&segments->numbers) = number;
        segments->newest = number > segments->newest ? number : segments->newest;
    }
    return error;
}

/* Writing */

static void start_next_segment(struct segments *segments)
{
    segments->newest++;
    FOR_EACH(number, &segments->numbers)
        if (*number + ACCESS_LOG_SEGMENTS <= segments->newest)
            io_remove(segment_path(segments, *number));
}

static int append(struct segments *segments, struct text line)
{
    for (int tries = 1;; tries++, start_next_segment(segments)) {
        const int error = private_append_line(segment_path(segments, segments->newest), line,
                                              ACCESS_LOG_SEGMENT_BYTES);
        if (error != -EOVERFLOW || tries == ACCESS_LOG_SEGMENTS)
            return error;
    }
}

/* Under sudo, root would leave a file that the user cannot append to. */
static int make_folder_unless_foreign(const struct state *state)
{
    struct stat status;
    int error = io_make_folders(state->folder);
    if (error == 0)
        error = status_of(path_join(state->folder, "."), STATUS_AS_LSTAT, &status);
    if (error == 0 && status.st_uid != process_own_user())
        error = -EPERM;
    return error < 0 ? error : io_make_folders(access_log_folder(state));
}

struct addition {
    const struct state *state;
    const struct access_record *record;
};

static int add(void *context)
{
    const struct addition *addition = context;
    const struct text line = encode(addition->record, status_clock().tv_sec);
    int error = make_folder_unless_foreign(addition->state);
    if (error < 0)
        return error;
    struct segments segments;
    error = list_segments(addition->state, &segments);
    return error < 0 ? error : append(&segments, line);
}

int access_log_add(const struct state *state, const struct access_record *record)
{
    return arena_run(add, &(struct addition){state, record});
}

int access_log_check(const struct state *state)
{
    struct segments segments;
    int error = list_segments(state, &segments);
    if (error < 0)
        return error == -ENOENT ? 0 : error;
    error = user_file_check(segments.folder);
    return error < 0 ? error : user_file_check(segment_path(&segments, segments.newest));
}

/* Reading */

/* Writers read the clock before they append, so a record may belong a little further up. */
static void insert_by_time(access_record_list *records, const struct access_record *record)
{
    enum { MOST_STEPS = 256 };
    struct access_record *const end = VECTOR_ADD(records);
    struct access_record *place = end;
    for (; place > records->items && place[-1].time > record->time && end - place < MOST_STEPS;
         place--)
        *place = place[-1];
    *place = *record;
}

/* A last line with no newline may be half written, so it is left for the next time. */
static void read_lines(struct text content, size_t *offset, access_record_list *records)
{
    for (const char *end; *offset < content.size &&
                          (end = memchr(content.data + *offset, '\n', content.size - *offset));) {
        struct access_record record;
        if (decode(text_between(content.data + *offset, end), &record))
            insert_by_time(records, &record);
        *offset = (size_t)(end + 1 - content.data);
    }
}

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
    struct text content = {0};
    if (cursor->offset < size)
        error =
            io_read_file(path, (size_t)ACCESS_LOG_SEGMENTS * ACCESS_LOG_SEGMENT_BYTES, &content);
    read_lines(content, &cursor->offset, records);
    return error;
}

int access_log_read(const struct state *state, struct access_log_cursor *cursor,
                    access_record_list *records)
{
    struct segments segments;
    int error = list_segments(state, &segments);
    if (error < 0)
        return error == -ENOENT ? 0 : error;
    const uint64_t dropped =
        segments.newest > ACCESS_LOG_SEGMENTS ? segments.newest - ACCESS_LOG_SEGMENTS : 0;
    for (uint64_t number = dropped + 1; number <= segments.newest; number++) {
        error = read_segment(segment_path(&segments, number), number,
                             &cursor->segments[number % ACCESS_LOG_SEGMENTS], records);
        /* A writer may have just removed it, and one that is too large is none of ours. */
        if (error < 0 && error != -ENOENT && error != -EFBIG)
            return error;
    }
    return 0;
}
