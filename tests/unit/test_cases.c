/* Each folder in tests/cases has a source, perhaps secrets, and the right mcp.json. */
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"
#include "tests/unit/support.h"

static const char *if_present(const char *folder, const char *name)
{
    const char *path = path_join(folder, name);
    return access(path, F_OK) == 0 ? path : NULL;
}

static void check_case(const char *folder)
{
    struct request *request = request_with("HOME=/home/tester");
    const char *json = if_present(folder, "source.json");
    request->settings.value[SETTING_SOURCES] = json ? json : if_present(folder, "source.yaml");
    request->settings.value[SETTING_ENV_FILES] = if_present(folder, "secrets.env");
    request->settings.value[SETTING_CWD] = "/home/tester/work/demo app";
    const char *actual = generated(resolve_request(request, &(struct files){0}), "mcp.json");

    struct text expected;
    assert_int_equal(io_read_file(path_join(folder, "expected.json"), LIMIT_INPUT_BYTES, &expected),
                     0);
    if (!json_equal(json_loads(actual, 0, NULL), json_loads(expected.data, 0, NULL)))
        fail_msg("%s gave %s", folder, actual);
}

static void every_case_gives_its_expected_config(void)
{
    string_list names = {0};
    assert_int_equal(io_list_folder(CASES_FOLDER, &names), 0);
    assert_true(names.count >= 23);
    FOR_EACH(name, &names)
        check_case(path_join(CASES_FOLDER, *name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_case_gives_its_expected_config)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
