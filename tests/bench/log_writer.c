/*
 * Usage: log_writer STATE_FOLDER ROUNDS
 * Records starts as `exec` does, and prints the mean microseconds of one. With one round, that
 * includes the page faults of a new process.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/start/access.h"
#include "core/system/clock.h"

static int record_start(void *folder)
{
    struct state state;
    const int error = state_open(folder, &state);
    const struct access_record record = {
        .event = ACCESS_START,
        .client = client_of_process(getppid()),
        .folder = "/home/user/work/api",
        .profile = "work",
        .server = "github",
        .secrets = string_list_of(NAMES("GITHUB_TOKEN")),
    };
    return error < 0 ? error : access_log_add(&state, &record);
}

int main(int count, char **words)
{
    if (count != 3)
        errx(2, "the usage is at the top of log_writer.c");
    const long rounds = strtol(words[2], NULL, 10);
    const double start = clock_seconds();
    for (long round = 0; round < rounds; round++)
        if (arena_run(record_start, words[1]) < 0)
            errx(1, "cannot write the log");
    printf("%f\n", (clock_seconds() - start) * 1e6 / (double)rounds);
    return 0;
}
