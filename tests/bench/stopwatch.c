/*
 * Prints the mean microseconds of one round.
 *
 *   stopwatch read ROUNDS PATH [COUNT]      open, fstat, read, close; # in PATH counts to COUNT
 *   stopwatch change ROUNDS PATH SETTING    the same, each after an untimed write to SETTING
 *   stopwatch spawn ROUNDS INPUT COMMAND... start COMMAND with INPUT as stdin, and wait for it
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double time_read(const char *path)
{
    static char content[1 << 26];
    struct stat status;
    const double start = now_us();
    const int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) < 0 ||
        read(fd, content, (size_t)status.st_size) != status.st_size)
        err(1, "%s", path);
    close(fd);
    return now_us() - start;
}

static double time_numbered_read(const char *pattern, long number)
{
    const char *mark = strchr(pattern, '#');
    char path[PATH_MAX];
    if (mark)
        snprintf(path, sizeof path, "%.*s%ld%s", (int)(mark - pattern), pattern, number, mark + 1);
    return time_read(mark ? path : pattern);
}

static double time_read_after_change(const char *path, const char *setting, long round)
{
    const int fd = open(setting, O_WRONLY);
    if (fd < 0 || dprintf(fd, "%s/%ld\n", getenv("HOME"), round % 2) < 0)
        err(1, "%s", setting);
    close(fd);
    return time_read(path);
}

static double time_spawn(const char *input, char **command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = 0;
    const double start = now_us();
    if (posix_spawnp(&child, command[0], &actions, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
    const double elapsed = now_us() - start;
    posix_spawn_file_actions_destroy(&actions);
    return elapsed;
}

int main(int count, char **words)
{
    if (count < 4)
        errx(2, "the usage is at the top of stopwatch.c");
    const long rounds = strtol(words[2], NULL, 10);
    double total = 0;
    for (long round = 0; round < rounds; round++)
        if (strcmp(words[1], "read") == 0)
            total +=
                time_numbered_read(words[3], count > 4 ? round % strtol(words[4], NULL, 10) : 0);
        else if (strcmp(words[1], "change") == 0)
            total += time_read_after_change(words[3], words[4], round);
        else
            total += time_spawn(words[3], words + 4);
    printf("%f\n", total / (double)rounds);
    return 0;
}
