#include <poll.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/state/access_log.h"

enum { FOLLOW_PAUSE_MS = 200, WIDE_TERMINAL = 100, TIME_BYTES = 64 };

static struct {
    bool json, follow;
    const char *since, *server, *profile;
} options;

struct reading {
    const struct state *state;
    struct access_log_cursor cursor;
    time_t earliest;
    const char *home;
    size_t terminal_width; /* It is 0 if stdout is no terminal. */
    struct columns table;
    size_t shown;
};

static const char *time_text(const char *pattern, const struct tm *time)
{
    char text[TIME_BYTES];
    return text_string((struct text){text, strftime(text, sizeof text, pattern, time)});
}

static void print_object(const struct access_record *record)
{
    const struct arena_mark before = arena_mark();
    const json_t *object =
        json_pack("{ss ss ss? ss? ss? ss? so ss*}", "time",
                  time_text("%FT%TZ", gmtime_r(&record->time, &(struct tm){0})), "event",
                  access_event_name(record->event), "client", record->client, "folder",
                  record->folder, "profile", record->profile, "server", record->server, "secrets",
                  json_from_strings(&record->secrets), "reason", record->reason);
    puts(text_string(json_printable(text_of(json_line(object)))));
    arena_rewind(before);
}

/* A table cuts a cell at its end, but the end is what tells folders apart. */
static const char *folder_cell(const struct reading *reading, const char *folder)
{
    const char *whole = path_with_tilde(folder, reading->home);
    const size_t room = reading->terminal_width / 5;
    const char *tail = whole;
    while (room > 0 && strlen(tail) > room && strchr(tail + 1, '/'))
        tail = strchr(tail + 1, '/');
    return tail == whole ? whole : format("\u2026%s", tail);
}

static const char *time_cell(const struct reading *reading, time_t time)
{
    const char *pattern = reading->terminal_width == 0              ? "%F %T"
                          : reading->terminal_width < WIDE_TERMINAL ? "%b %d %H:%M"
                                                                    : "%b %d %T";
    return time_text(pattern, localtime_r(&time, &(struct tm){0}));
}

static void add_row(struct reading *reading, const struct access_record *record)
{
    if (reading->shown == 0)
        columns_add(&reading->table, TONE_HEADING,
                    NAMES("TIME", "EVENT", "CLIENT", "PROFILE", "FOLDER", "SERVER", "SECRETS"));
    columns_add(&reading->table, record->event == ACCESS_REFUSED ? TONE_BAD : TONE_PLAIN,
                NAMES(time_cell(reading, record->time), access_event_name(record->event),
                      or_dash(record->client), or_dash(record->profile),
                      folder_cell(reading, or_dash(record->folder)),
                      record->server ? record->server : "(all)",
                      or_dash(join(&record->secrets, " "))));
    reading->table.rows.items[reading->table.rows.count - 1].note = record->reason;
}

static int print_new_records(void *context)
{
    struct reading *reading = context;
    access_record_list records = {0};
    const int error = access_log_read(reading->state, &reading->cursor, &records);
    FOR_EACH(record, &records) {
        if (record->time < reading->earliest ||
            (options.server && !strings_equal(options.server, record->server)) ||
            (options.profile && !strings_equal(options.profile, record->profile)))
            continue;
        if (options.json)
            print_object(record);
        else
            add_row(reading, record);
        reading->shown++;
    }
    columns_print(&reading->table);
    return error;
}

/* Returns false once nobody reads our output, as after `| head`. */
static bool pause_while_read(void)
{
    return fflush(stdout) == 0 &&
           poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_PAUSE_MS) <= 0;
}

static enum exit_status command_log(const struct invocation *invocation)
{
    const double seconds = options.since ? text_to_seconds(options.since) : 0;
    if (seconds < 0)
        return complain_of_usage("--since takes a time such as 30s, 5m, 1h or 2d");
    const time_t now = time(NULL);
    struct reading reading = {
        .state = require_state(invocation),
        .earliest = options.since && seconds < (double)now ? now - (time_t)seconds : 0,
        .home = environment_home(&invocation->process.environment),
        .terminal_width = terminal_width(),
    };
    int error;
    do
        error = arena_run(print_new_records, &reading);
    while (error == 0 && options.follow && pause_while_read());
    if (error < 0)
        return complain("cannot read the log in %s: %s; run: mcpconf doctor",
                        access_log_folder(reading.state), strerror(-error));
    if (reading.shown == 0 && !options.json && isatty(STDOUT_FILENO))
        tell("%s", options.since || options.server || options.profile ? "no record matches"
                                                                      : "the log is empty");
    return STATUS_OK;
}

static bool complete_durations(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = string_list_of(NAMES("10m", "1h", "1d", "7d"));
    return true;
}

static const struct flag flags[] = {
    {"json", .on = &options.json},
    {"since", .value = &options.since, .complete = complete_durations},
    {"server", .value = &options.server, .complete = complete_servers},
    {"profile", .value = &options.profile, .complete = complete_profiles},
    {"follow", 'f', .on = &options.follow},
    {0},
};

const struct command log_command = {
    .name = "log",
    .run = command_log,
    .flags = flags,
    .skips_revival = true,
};
