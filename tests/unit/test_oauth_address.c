/* These only judge text. Nothing is looked up or requested. */
#include "core/oauth/discovery.h"
#include "core/oauth/listener.h"
#include "core/oauth/provider.h"
#include "tests/unit/support.h"

static const char *refusal(const char *server, const char *issuer, const char *address)
{
    return address_refusal(&(struct login_request){.url = server, .settings.issuer = issuer},
                           address);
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

static void a_known_provider_may_name_only_its_own_issuer(void)
{
    static const char *const reported[][2] = {
        {"https://mcp.atlassian.com", "https://cf.mcp.atlassian.com"},
        {"https://auth.atlassian.com/app", "https://auth.atlassian.com"},
        {"https://mcp.pagerduty.com/", "https://app.pagerduty.com/global/oauth/anonymous"},
        {"https://mcp.slack.com", "https://slack.com"},
        {"https://api.salesforce.com:443/platform/mcp", "https://login.salesforce.com"},
        {"https://login.microsoftonline.com/organizations/v2.0",
         "https://login.microsoftonline.com/{tenantid}/v2.0"},
    };
    for (size_t i = 0; i < COUNT_OF(reported); i++) {
        assert_true(provider_has_issuer(reported[i][0], reported[i][1]));
        assert_false(provider_has_issuer("https://mcp.test", reported[i][1]));
        assert_false(provider_has_issuer(reported[i][0], "https://login.test"));
        assert_false(provider_has_issuer(reported[i][0], format("%s/other", reported[i][1])));
    }
    assert_false(provider_has_issuer("https://mcp.slack.com:8443", "https://slack.com"));
    assert_false(provider_has_issuer("https://api.salesforce.com", "https://a.my.salesforce.com"));
    assert_false(provider_has_issuer("http://mcp.slack.com", "https://slack.com"));
    assert_false(provider_has_issuer("https://mcp.slack.com.test", "https://slack.com"));
}

static void an_answer_may_have_its_providers_other_issuer(void)
{
    const char *issuer = "https://auth.monday.com/mcp";
    const struct callback_expectation expected = {"s", issuer, true,
                                                  provider_callback_issuer(issuer)};
    assert_null(provider_callback_issuer("https://auth.monday.com/other"));
    assert_non_null(
        callback_parse(text_of("code=c&state=s&iss=https://auth.monday.com"), &expected).code);
    assert_null(callback_parse(text_of("code=c&state=s&iss=https://login.test"), &expected).code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_public_server_may_name_only_public_https_addresses),
        TEST(a_private_server_may_name_addresses_as_private_as_its_own),
        TEST(the_origins_that_the_user_has_written_are_trusted),
        TEST(a_known_provider_may_name_only_its_own_issuer),
        TEST(an_answer_may_have_its_providers_other_issuer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
