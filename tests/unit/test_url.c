#include "core/base/url.h"
#include "tests/unit/support.h"

static struct url parsed(const char *text)
{
    struct url url;
    if (!url_parse(text_of(text), &url))
        fail_msg("%s is refused", text);
    return url;
}

static bool matches(const char *text, const char *pattern)
{
    const struct url url = parsed(text);
    return url_host_matches(&url, text_of(pattern));
}

static bool same_origin(const char *one, const char *other)
{
    const struct url urls[] = {parsed(one), parsed(other)};
    return url_same_origin(&urls[0], &urls[1]);
}

static void a_url_is_split_into_its_parts(void)
{
    const struct url url = parsed("https://me:pw@[::1]:8443/a/b?c=@d#e");
    const struct text parts[] = {url.scheme, url.userinfo, url.host,    url.port,
                                 url.path,   url.query,    url.fragment};
    const char *const expected[] = {"https", "me:pw", "[::1]", "8443", "/a/b", "?c=@d", "#e"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_string_equal(text_string(parts[i]), expected[i]);
}

static void what_clients_could_read_differently_is_refused(void)
{
    for (const char *const *text = NAMES(
             "", "a.test", "//a.test", "https:/a.test", "https:///a.test", "https://",
             "https://a.test\\@b.test", "https://a@b@c.test", "https://a.test\t.b.test",
             " https://a.test", "https://a%2etest", "https://a.test:b", "https://a.test:65536",
             "https://a.test:1:2", "https://a..test", "https://a.test..", "https://.a.test",
             "https://127.1", "https://0x7f000001", "https://2130706433", "https://127.0.0.01",
             "https://[::1", "https://[::1%25lo]", "https://a\u3002test", "https://${HOST}/");
         *text; text++)
        if (url_parse(text_of(*text), &(struct url){0}))
            fail_msg("%s is accepted", *text);
}

static void a_host_matches_whole_labels_only(void)
{
    assert_true(matches("https://API.acme.test.:8/x", "api.acme.test"));
    assert_true(matches("https://a.b.acme.test", "*.acme.test"));
    assert_false(matches("https://acme.test", "*.acme.test"));
    assert_false(matches("https://notacme.test", "*.acme.test"));
    assert_false(matches("https://notacme.test", "acme.test"));
    assert_false(matches("https://acme.test.evil.test", "acme.test"));
    assert_false(matches("https://acme.test@evil.test", "acme.test"));
    assert_false(matches("https://evil.test#@acme.test", "acme.test"));
    assert_false(matches("https://evil.test?.acme.test", "*.acme.test"));
}

static void an_origin_is_scheme_host_and_port(void)
{
    assert_true(same_origin("https://a.test/x", "HTTPS://me@A.test:443"));
    assert_false(same_origin("https://a.test", "http://a.test:443"));
    assert_false(same_origin("https://a.test", "https://a.test:444"));
}

static void a_reference_is_resolved_against_its_base(void)
{
    const struct url base = parsed("https://a.test/b/c?d");
    const char *const cases[][2] = {
        {"/x", "https://a.test/x"},     {"x?y:z", "https://a.test/b/x?y:z"},
        {"?y", "https://a.test/b/c?y"}, {"//e.test/x", "https://e.test/x"},
        {"", "https://a.test/b/c?d"},   {"http://e.test", "http://e.test"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_resolve(&base, text_of(cases[i][0])), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_url_is_split_into_its_parts),
        TEST(what_clients_could_read_differently_is_refused),
        TEST(a_host_matches_whole_labels_only),
        TEST(an_origin_is_scheme_host_and_port),
        TEST(a_reference_is_resolved_against_its_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
