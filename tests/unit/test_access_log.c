#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/state/access_log.h"
#include "core/system/io.h"
#include "tests/unit/support.h"

static int add(const struct state *state, const char *client, const char *server)
{
    return access_log_add(
        state, &(struct access_record){ACCESS_START, client, "/work", "default", server});
}

static access_record_list read_on(const struct state *state, struct access_log_cursor *cursor)
{
    access_record_list records = {0};
    assert_int_equal(access_log_read(state, cursor, &records), 0);
    return records;
}

static const char *servers_after(const struct state *state, struct access_log_cursor *cursor)
{
    const access_record_list records = read_on(state, cursor);
    string_list servers = {0};
    FOR_EACH(record, &records)
        string_list_add(&servers, record->server);
    return join(&servers, " ");
}

static const char *all_servers(const struct state *state)
{
    return servers_after(state, &(struct access_log_cursor){0});
}

static const char *first_segment(const struct state *state)
{
    return path_join(access_log_folder(state), "00000001.jsonl");
}

static void append_raw(const struct state *state, const char *bytes)
{
    assert_int_equal(io_make_folders(access_log_folder(state)), 0);
    FILE *file = fopen(first_segment(state), "a");
    assert_non_null(file);
    fputs(bytes, file);
    fclose(file);
}

static size_t bytes_on_disk(const struct state *state)
{
    const string_list paths = io_glob(access_log_folder(state), "*");
    size_t total = 0;
    FOR_EACH(path, &paths) {
        struct stat status;
        assert_int_equal(stat(*path, &status), 0);
        total += (size_t)status.st_size;
    }
    return total;
}

static void format_1_stays_readable(void)
{
    const struct state *state = scratch_store();
    append_raw(state,
               "{\"v\": 1, \"time\": 1700000000, \"event\": \"headers\", \"client\": \"claude\", "
               "\"folder\": \"/w\", \"profile\": \"work\", \"server\": null, \"secrets\": [\"A\", "
               "\"B\"]}\n");
    const access_record_list records = read_on(state, &(struct access_log_cursor){0});
    assert_int_equal(records.count, 1);
    const struct access_record *record = records.items;
    assert_int_equal(record->time, 1700000000);
    assert_int_equal(record->event, ACCESS_HEADERS);
    assert_string_equal(record->client, "claude");
    assert_string_equal(record->folder, "/w");
    assert_string_equal(record->profile, "work");
    assert_null(record->server);
    assert_string_equal(join(&record->secrets, " "), "A B");
}

static void bad_lines_cost_no_other_record(void)
{
    const struct state *state = scratch_store();
    for (const char *const *bad =
             NAMES("{\"v\": 1, \"time\": 17", "\n\n", "[1]\n", "\xff\xfe",
                   "{\"v\": 2, \"time\": 1, \"event\": \"start\"}\n",
                   "{\"v\": 1, \"time\": 1, \"event\": \"new\"}\n",
                   "{\"v\": 1, \"time\": 9000000000000000000, \"event\": \"start\"}\n");
         *bad; bad++) {
        append_raw(state, *bad);
        assert_int_equal(add(state, NULL, "s"), 0);
    }
    assert_string_equal(all_servers(state), "s s s s s s s");
}

static void a_cursor_gives_each_record_once_and_waits_for_the_end_of_a_line(void)
{
    const struct state *state = scratch_store();
    struct access_log_cursor cursor = {0};
    assert_string_equal(servers_after(state, &cursor), "");
    add(state, NULL, "a");
    append_raw(state, "{\"v\": 1, \"time\": 1, \"event\": \"start\",");
    assert_string_equal(servers_after(state, &cursor), "a");
    append_raw(state, "\"server\": \"b\"}\n");
    assert_string_equal(servers_after(state, &cursor), "b");
    assert_string_equal(servers_after(state, &cursor), "");
    assert_int_equal(io_remove(first_segment(state)), 0);
    add(state, NULL, "c");
    assert_string_equal(servers_after(state, &cursor), "c");
}

static void the_oldest_records_make_room(void)
{
    enum { WRITTEN = 3000, BOUND = ACCESS_LOG_SEGMENTS * ACCESS_LOG_SEGMENT_BYTES };
    const struct state *state = scratch_store();
    const char *long_name = format("%3000s", "");
    for (int i = 0; i < WRITTEN; i++)
        assert_int_equal(add(state, long_name, format("%d", i)), 0);
    assert_in_range(bytes_on_disk(state), BOUND / 4 * 3, BOUND);
    const access_record_list records = read_on(state, &(struct access_log_cursor){0});
    assert_in_range(records.count, WRITTEN / 3, WRITTEN / 2);
    for (size_t i = 0; i < records.count; i++)
        assert_string_equal(records.items[i].server, format("%zu", WRITTEN - records.count + i));
}

static void writers_at_once_lose_nothing_across_segments(void)
{
    enum { WRITERS = 8, EACH = 100 };
    const struct state *state = scratch_store();
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        for (int i = 0; i < EACH; i++)
            add(state, format("%3000s", ""), format("%d-%d", writer, i));
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    const access_record_list records = read_on(state, &(struct access_log_cursor){0});
    assert_int_equal(records.count, WRITERS * EACH);
    json_t *distinct = json_object();
    FOR_EACH(record, &records)
        json_object_set(distinct, record->server, json_true());
    assert_int_equal(json_object_size(distinct), WRITERS * EACH);
}

static void a_huge_record_is_cut_and_says_so(void)
{
    const struct state *state = scratch_store();
    struct access_record huge = {ACCESS_RENDER, .server = format("%1000000s", "")};
    for (int i = 0; i < 10000; i++)
        string_list_add(&huge.secrets, "TOKEN_123456");
    assert_int_equal(access_log_add(state, &huge), 0);
    const access_record_list records = read_on(state, &(struct access_log_cursor){0});
    assert_int_equal(records.count, 1);
    assert_int_equal(records.items[0].secrets.count, 1025);
    assert_string_equal(records.items[0].secrets.items[1024], "(8976 more)");
}

static void a_fifo_or_a_link_in_a_segments_place_is_passed_over(void)
{
    const struct state *state = scratch_store();
    const char *target = scratch_file("target", "");
    assert_int_equal(io_make_folders(access_log_folder(state)), 0);
    assert_int_equal(mkfifo(first_segment(state), S_IRWXU), 0);
    add(state, NULL, "a");
    assert_int_equal(symlink(target, path_join(access_log_folder(state), "00000003.jsonl")), 0);
    add(state, NULL, "b");
    assert_string_equal(all_servers(state), "a b");
    struct text content;
    assert_int_equal(io_read_file(target, 1000, &content), 0);
    assert_int_equal(content.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(format_1_stays_readable),
        TEST(bad_lines_cost_no_other_record),
        TEST(a_cursor_gives_each_record_once_and_waits_for_the_end_of_a_line),
        TEST(the_oldest_records_make_room),
        TEST(writers_at_once_lose_nothing_across_segments),
        TEST(a_huge_record_is_cut_and_says_so),
        TEST(a_fifo_or_a_link_in_a_segments_place_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
