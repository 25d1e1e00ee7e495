#include <errno.h>
#include <unistd.h>

#include "core/state/approvals.h"
#include "tests/unit/support.h"

/* Users have these bytes on disk: every later version must go on reading them. */
static const char format_1_record[] =
    "mcpconf-session=1\0cwd=/a \xff\0override=~/b\0profile=work\0"
    "sources=/s1\n/s2\0env-files=/e\0no-env=1\0made-by-hook=1\0end=1";

static void a_format_1_record_is_read_whole_and_written_alike(void)
{
    const struct text record = {format_1_record, sizeof format_1_record};
    struct session session;
    assert_int_equal(session_decode(record, &session), 0);
    assert_string_equal(session.settings.value[SETTING_CWD], "/a \xff");
    assert_int_equal(settings_paths(&session.settings, SETTING_SOURCES).count, 2);
    assert_true(text_equals(session_encode(&session), record));
    for (size_t size = 0; size < record.size; size++)
        assert_int_equal(session_decode((struct text){record.data, size}, &session), -EUCLEAN);
}

static void a_format_1_approval_is_found_and_read(void)
{
    /* The SHA-256 digests of "abc" and of nothing. */
    const char *path = approval_record_path(scratch_store(), "abc");
    assert_string_equal(
        path,
        scratch_path(
            "state/approvals/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));
    const struct text record =
        text_of("ba78 e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n");
    assert_true(approval_covers(record, text_of("")));
    assert_false(approval_covers(record, text_of(" ")));
}

static void writes_replace_or_extend(void)
{
    struct settings settings = {0};
    assert_int_equal(settings_write(&settings, SETTING_CWD, 0, text_of("/srv")), 0);
    assert_int_equal(settings_write(&settings, SETTING_CWD, 4, text_of("/app\r\n")), 0);
    assert_string_equal(settings.value[SETTING_CWD], "/srv/app");
    assert_int_equal(settings_write(&settings, SETTING_CWD, SIZE_MAX, text_of("/second\n")),
                     -EINVAL);
    assert_int_equal(settings_write(&settings, SETTING_CWD, 0, text_of("\n")), 0);
    assert_null(settings.value[SETTING_CWD]);
}

static void ids_are_raw_but_never_paths(void)
{
    assert_true(session_id_is_valid("agent:main:telegram:group:-1001:12345"));
    assert_true(session_id_is_valid(format("%0200d", 0)));
    const char *const bad[] = {"",     ".x",    "..",        "a/b",
                               "a\nb", "a\x7f", "a\xc2\x9b", format("%0201d", 0)};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(session_create(scratch_store(), bad[i], &(struct session){0}), -EINVAL);
}

static void a_reused_pid_or_a_reboot_does_not_keep_a_session_alive(void)
{
    struct state state = *scratch_store();
    struct session session = {0};
    assert_int_equal(process_identify(getpid(), &session.owner), 0);
    assert_int_equal(session_create(&state, "mine", &session), 0);
    session.owner.started--;
    assert_int_equal(session_create(&state, "reused", &session), 0);
    assert_true(session_exists(&state, "mine"));
    assert_false(session_exists(&state, "reused"));

    struct state elsewhere = state;
    elsewhere.pid_scope.pid_namespace = "pid:[1]";
    assert_false(session_exists(&elsewhere, "mine"));
    assert_int_equal(sessions_list(&elsewhere, &(string_list){0}), 0);
    assert_true(session_exists(&state, "mine"));

    elsewhere = state;
    elsewhere.pid_scope.boot = elsewhere.pid_scope.machine = "another";
    assert_int_equal(session_reap(&elsewhere, "mine"), -EREMOTE);
    assert_true(session_exists(&state, "mine"));

    state.pid_scope.boot = "another";
    assert_false(session_exists(&state, "mine"));
    assert_int_equal(session_reap(&state, "mine"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_format_1_record_is_read_whole_and_written_alike),
        TEST(a_format_1_approval_is_found_and_read),
        TEST(writes_replace_or_extend),
        TEST(ids_are_raw_but_never_paths),
        TEST(a_reused_pid_or_a_reboot_does_not_keep_a_session_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
