#include "core/config/remote_address.h"

#include "core/state/checkout.h"
#include "core/state/ssh_config.h"

/* These forges have a second address for the same repositories, mostly for ssh on port 443. */
static const struct {
    const char *second, *usual;
} forges[] = {
    {"www.github.com/", "github.com/"},          {"ssh.github.com/", "github.com/"},
    {"altssh.gitlab.com/", "gitlab.com/"},       {"altssh.bitbucket.org/", "bitbucket.org/"},
    {"ssh.dev.azure.com/v3/", "dev.azure.com/"},
};

struct remote {
    struct text scheme, host, path;
};

static struct remote remote_of(struct text written)
{
    const char *scheme_end = memmem(written.data, written.size, "://", strlen("://"));
    struct text path =
        scheme_end ? text_between(scheme_end + strlen("://"), text_end(written)) : written;
    struct text host = text_take_before(&path, scheme_end ? "/?#\\" : ":/");
    while (text_contains(host, "@"))
        text_take_until(&host, '@');
    host.size = text_span_until(host, ":");
    path = text_after(path, text_span(path, ":/"));
    while (text_ends_with(path, "/"))
        path.size--;
    path.size -= text_ends_with(path, ".git") ? strlen(".git") : 0;
    return (struct remote){scheme_end ? text_between(written.data, scheme_end) : text_of("ssh"),
                           host, path};
}

static const char *address_of(struct text host, struct text path)
{
    if (host.size == 0 || strchr(".~", host.data[0]) || text_contains(path, ".."))
        return NULL;
    const char *address =
        format("%s%s%s", text_string(host), path.size > 0 ? "/" : "", text_string(path));
    for (size_t i = 0; i < COUNT_OF(forges); i++)
        if (starts_with(address, forges[i].second))
            return format("%s%s", forges[i].usual, address + strlen(forges[i].second));
    /* Azure has ORGANISATION/PROJECT/_git/NAME by https, and no _git by ssh. */
    const char *marker = text_is(host, "dev.azure.com") ? strstr(address, "/_git/") : NULL;
    return marker ? format("%s%s", text_string(text_between(address, marker)),
                           marker + strlen("/_git"))
                  : address;
}

const char *remote_address(struct text written)
{
    const struct remote remote = remote_of(written);
    return address_of(remote.host, remote.path);
}

bool remote_may_lack_host(const char *pattern)
{
    return strcspn(pattern, "/") <= strcspn(pattern, ".*?[");
}

string_list origin_addresses(const char *git_folder, const struct environment *environment,
                             struct files *files)
{
    const text_list urls = git_config_origin(git_folder, environment, files);
    string_list addresses = {0};
    FOR_EACH(url, &urls) {
        const struct remote remote = remote_of(*url);
        const char *written = address_of(remote.host, remote.path);
        /* To git, an address with no colon before its first slash is a local folder. */
        if (text_span_until(*url, ":") >= text_span_until(*url, "/") || !written)
            continue;
        string_list_add(&addresses, written);
        const char *real = text_contains(remote.scheme, "ssh")
                               ? ssh_host_name(remote.host, environment_home(environment), files)
                               : NULL;
        const char *by_real_host = real ? address_of(text_of(real), remote.path) : NULL;
        if (by_real_host)
            string_list_add(&addresses, by_real_host);
    }
    return addresses;
}
