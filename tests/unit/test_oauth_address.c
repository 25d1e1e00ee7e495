/* These only judge text. Nothing is looked up or requested. */
#include "core/oauth/address.h"
#include "tests/unit/support.h"

static const char *refusal(const char *server, const char *issuer, const char *address)
{
    return address_refusal(&(struct trusted_urls){server, issuer}, address);
}

static void a_public_server_may_name_only_public_https_addresses(void)
{
    assert_null(refusal("https://mcp.test/mcp", NULL, "https://login.test/token"));
    for (const char *const *address =
             NAMES("http://login.test", "http://localhost:1", "https://a.localhost",
                   "https://127.0.0.2", "https://0.0.0.0", "https://10.0.0.1", "https://172.31.0.1",
                   "https://192.168.1.1", "https://100.64.0.1", "https://[::1]",
                   "https://[fd00::1]", "https://[::ffff:10.0.0.1]", "https://0x7f000001",
                   "https://2130706433", "https://10.1", "https://mcp.test@login.test",
                   "https://login.test/#a", "file:///etc/passwd", "javascript:a");
         *address; address++)
        if (!refusal("https://mcp.test/mcp", NULL, *address))
            fail_msg("%s is allowed", *address);
}

static void a_private_server_may_name_addresses_as_private_as_its_own(void)
{
    assert_null(refusal("https://10.0.0.1/mcp", NULL, "https://192.168.1.1"));
    assert_non_null(refusal("https://10.0.0.1/mcp", NULL, "http://localhost:1"));
    assert_null(refusal("http://127.0.0.1:1/mcp", NULL, "http://localhost:2"));
    assert_non_null(refusal("http://127.0.0.1:1/mcp", NULL, "https://[fe80::1]"));
}

static void the_origins_that_the_user_has_written_are_trusted(void)
{
    assert_null(refusal("http://mcp.test/mcp", NULL, "http://mcp.test/token"));
    assert_null(refusal("https://mcp.test", "https://10.0.0.1/realm", "https://10.0.0.1/token"));
    assert_non_null(
        refusal("https://mcp.test", "https://10.0.0.1/realm", "https://10.0.0.2/token"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_public_server_may_name_only_public_https_addresses),
        TEST(a_private_server_may_name_addresses_as_private_as_its_own),
        TEST(the_origins_that_the_user_has_written_are_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
