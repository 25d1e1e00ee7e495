#include "core/views/explanation.h"
#include "tests/unit/support.h"

static struct result *resolve_fields(const char *fields)
{
    return resolve_texts(format("s: {%s}", fields), "T=app\nBASE=https://h\n", "E=value");
}

static void assert_masked(const char *field, const char *written, const char *expected)
{
    struct result *result = resolve_fields(format("command: c, %s: %s", field, written));
    assert_json(json_object_get(masked_config_at(result, 0), field), expected);
}

static void values_are_masked_by_origin_not_by_text(void)
{
    assert_masked("args",
                  "['${T}', app, '${workspaceFolder}', 'x${E}y', '${NONE}', '${NONE:-8080}']",
                  "['<redacted:T>', 'app', '/work/app', 'x<redacted:E>y', '${NONE}', '8080']");
}

static void literals_are_masked_by_place(void)
{
    assert_masked(
        "env",
        "{API_KEY: abc, db_pass: 12, PATH: /bin, X: '${MY_TOKEN:-abc}', SECRET: '${T}:${E}'}",
        "{'API_KEY': '<redacted>', 'db_pass': '<redacted>', 'PATH': '/bin', 'X': '<redacted>',"
        " 'SECRET': '<redacted:T>:<redacted:E>'}");
    assert_masked("headers", "{A: abc, B: 'Bearer ${T}', C: Bearer abc}",
                  "{'A': '<redacted>', 'B': 'Bearer <redacted:T>', 'C': 'Bearer <redacted>'}");
    assert_masked("oauth", "{clientId: id, clientSecret: 123}",
                  "{'clientId': 'id', 'clientSecret': '<redacted>'}");
}

static void literals_are_masked_by_shape(void)
{
    assert_masked(
        "args", "[--token, abc, --port, 80, --api-key=a b, PASSWORD=abc, -H, 'X-Id: abc']",
        "['--token', '<redacted>', '--port', '80', '--api-key=<redacted>', 'PASSWORD=<redacted>',"
        " '-H', 'X-Id: <redacted>']");
    assert_masked(
        "args",
        "['run --secret abc --fast', 'Host=h;Password=abc;Db=d', ghp_a1b2c3d4e5f6g7h8i9j0k1l2m3]",
        "['run --secret <redacted> --fast', 'Host=h;Password=<redacted>;Db=d', 'ghp_<redacted>']");
    assert_masked("args",
                  "['pg://me:abc@h:5/db?a=abc&b=${T}', 'pg://me:a/b@h/db', '${BASE}/p?a=abc', "
                  "'http://keycloak:80/@x']",
                  "['pg://<redacted>@h:5/db?a=<redacted>&b=<redacted:T>', 'pg://<redacted>@h/db',"
                  " '<redacted:BASE>/p?a=<redacted>', 'http://keycloak:80/@x']");
    assert_masked("env", "{H: '{\"Authorization\": \"Bearer abc\", \"V\": \"1\"}'}",
                  "{'H': '{\\'Authorization\\': \\'Bearer <redacted>\\', \\'V\\': \\'1\\'}'}");
}

static void tokens_with_dashes_and_passwords_with_no_scheme_are_masked(void)
{
    assert_masked("args",
                  "[sk-k7Fake9x_Lp4Zt8Vw-n3Bc6Df1, 'app:abc@tcp(db:3306)/shop', npm:tool@1.2.3, "
                  "Qwen3-235B-A22B-Instruct-2507]",
                  "['sk-<redacted>', 'app:<redacted>@tcp(db:3306)/shop', 'npm:tool@1.2.3', "
                  "'Qwen3-235B-A22B-Instruct-2507']");
    assert_masked("args", "[--headers, x-api-key, abc, --oauth2Bearer, abc]",
                  "['--headers', '<redacted>', '<redacted>', '--oauth2Bearer', '<redacted>']");
}

static void hosts_are_named_as_written(void)
{
    static const char *const hosts[][2] = {
        {"url: 'https://me:${T}@h.example:8443/@p?x=y'", "h.example:8443"},
        {"url: '${BASE}/mcp'", "${BASE}"},
        {"url: 'https://${T}.example/mcp'", "${T}.example"},
        {"url: '${U:-https://me:abc@h/p}'", "${U:-https://<redacted>@h/p}"},
        {"command: npx, args: [-y, mcp-remote, 'https://far/sse']", "far"},
    };
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        assert_string_equal(written_host(resolve_fields(hosts[i][0])->servers.items[0].entry),
                            hosts[i][1]);
}

static void printable_text_cannot_steer_a_terminal(void)
{
    assert_string_equal(printable("a\033[2J\n\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\u00e9"),
                        "a\\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xe2\\x80\\xae\\xe2\\x80\\xac\u00e9");
    assert_string_equal(printable("\x9b!"), "\\x9b!");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_are_masked_by_origin_not_by_text),
        TEST(literals_are_masked_by_place),
        TEST(literals_are_masked_by_shape),
        TEST(tokens_with_dashes_and_passwords_with_no_scheme_are_masked),
        TEST(hosts_are_named_as_written),
        TEST(printable_text_cannot_steer_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
