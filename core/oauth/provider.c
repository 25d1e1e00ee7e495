#include "core/oauth/provider.h"

#include "core/base/url.h"

/*
 * The first row that matches counts. Another name for an issuer is an exception to RFC 8414, so it
 * must be the exact one that a report has shown, at the same company. Reports are issues on GitHub.
 */
static const struct provider providers[] = {
    /* Without both, a web client gets no refresh token (nicobailon/pi-mcp-adapter#238). */
    {"accounts.google.com", .has_chooser = true, .prompts_for = CONSENT_ALWAYS,
     .offline_parameter = "access_type"},
    /* Its logins would last four hours (NousResearch/hermes-agent#102509). */
    {"*.dropbox.com", .offline_parameter = "token_access_type"},
    {"github.com", .has_chooser = true},
    /*
     * Entra's metadata for several tenants has "{tenantid}" in its issuer (azure-docs#38427), and
     * none lists PKCE. It takes the audience from the scopes, and refuses a resource that differs
     * (AADSTS9010010). A forced consent locks users out where only an admin may give it
     * (anomalyco/opencode#46361).
     */
    {"login.microsoftonline.com", "https://login.microsoftonline.com/{tenantid}/v2.0",
     .has_chooser = true, .has_pkce = true, .refuses_resource = true, .prompts_for = CONSENT_NEVER},
    /* The older endpoint names its CDN, and the newer drops a path (atlassian-mcp-server#148). */
    {"mcp.atlassian.com", "https://cf.mcp.atlassian.com"},
    {"auth.atlassian.com", "https://auth.atlassian.com"},
    /* These serve another server's metadata as their own (pagerduty-mcp-server#169). */
    {"mcp.pagerduty.com", "https://app.pagerduty.com/global/oauth/anonymous"},
    {"mcp.slack.com", "https://slack.com"},                 /* microsoft/vscode#293533 */
    {"api.salesforce.com", "https://login.salesforce.com"}, /* forcedotcom/mcp-hosted#44 */
    /* It requires PKCE, but does not list it (forcedotcom/mcp-hosted#47). */
    {"*.salesforce.com", .has_pkce = true},
};

const struct provider *provider_at(const char *address)
{
    static const struct provider unknown;
    struct url url;
    const bool is_https = address && url_parse(text_of(address), &url) && url_port(&url) == 443 &&
                          text_is_any_case(url.scheme, "https");
    for (size_t i = 0; is_https && i < COUNT_OF(providers); i++)
        if (url_host_matches(&url, text_of(providers[i].host)))
            return &providers[i];
    return &unknown;
}

bool provider_has_issuer(const char *listed, const char *issuer)
{
    const char *other = provider_at(listed)->other_issuer;
    return other && strcmp(issuer, other) == 0;
}

/* The answer of monday.com lacks the issuer's path (mondaycom/mcp#453). */
const char *provider_callback_issuer(const char *issuer)
{
    return strcmp(issuer, "https://auth.monday.com/mcp") == 0 ? "https://auth.monday.com" : NULL;
}
