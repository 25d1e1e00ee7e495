#include "core/http/network.h"

#include "core/base/limits.h"
#include "core/system/io.h"

static const char *first_setting(const struct environment *environment, const char *const *names)
{
    for (; *names; names++)
        if (environment_setting(environment, *names))
            return environment_setting(environment, *names);
    return "";
}

/* A path that was built into libcurl, or NULL. */
static const char *system_path(CURLINFO which)
{
    const char *path = NULL;
    CURL *handle = libcurl.easy_init();
    if (!handle)
        arena_exhausted();
    libcurl.easy_getinfo(handle, which, &path);
    libcurl.easy_cleanup(handle);
    return path;
}

static bool add_certificates(struct buffer *certificates, const char *path)
{
    struct text content;
    if (io_read_file(path, LIMIT_INPUT_BYTES, &content) != 0)
        return false;
    buffer_add(certificates, content);
    buffer_add_char(certificates, '\n');
    return true;
}

/* libcurl takes a single bundle, so the added files are joined to the system's. */
static void read_certificates(const struct environment *environment, struct network *network)
{
    struct buffer certificates = {0};
    for (const char *const *name = NAMES("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE");
         *name; name++) {
        const char *path = environment_setting(environment, *name);
        if (path && !add_certificates(&certificates, path))
            network->unreadable = *name;
    }
    network->added_size = certificates.size;
    if (certificates.size > 0 && network->system_bundle)
        add_certificates(&certificates, network->system_bundle);
    network->certificates = buffer_text(&certificates);
}

/* OpenSSL takes a list of folders with colons between them. */
static const char *certificate_folders(const struct environment *environment,
                                       const char *system_folder)
{
    const char *added = environment_setting(environment, "SSL_CERT_DIR");
    if (added && system_folder)
        return format("%s:%s", added, system_folder);
    return added ? added : system_folder;
}

struct fault network_open(const struct environment *environment, struct network *network)
{
    const struct fault fault = libcurl_load();
    if (fault.cause)
        return fault;
    const char *system_folder = system_path(CURLINFO_CAPATH);
    *network = (struct network){
        .http_proxy =
            first_setting(environment, NAMES("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")),
        .https_proxy = first_setting(environment,
                                     NAMES("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")),
        .no_proxy = first_setting(environment, NAMES("no_proxy", "NO_PROXY")),
        .system_bundle = system_path(CURLINFO_CAINFO),
        .certificate_folders = certificate_folders(environment, system_folder),
        .has_system_folder = system_folder != NULL,
    };
    read_certificates(environment, network);
    return fault;
}

const char *network_proxy_for(const struct network *network, const struct url *url)
{
    if (url_is_loopback(url))
        return "";
    return text_is_any_case(url->scheme, "https") ? network->https_proxy : network->http_proxy;
}

/* libcurl prefers the bytes to the file. */
static void set_authorities(CURL *handle, const char *file, struct text certificates)
{
    struct curl_blob blob = {(void *)certificates.data, certificates.size, CURL_BLOB_NOCOPY};
    libcurl.easy_setopt(handle, CURLOPT_CAINFO, file);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAINFO, file);
    libcurl.easy_setopt(handle, CURLOPT_CAINFO_BLOB, blob.len > 0 ? &blob : NULL);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAINFO_BLOB, blob.len > 0 ? &blob : NULL);
}

void network_configure(const struct network *network, CURL *handle)
{
    libcurl.easy_setopt(handle, CURLOPT_NOPROXY, network->no_proxy);
    libcurl.easy_setopt(handle, CURLOPT_CAPATH, network->certificate_folders);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAPATH, network->certificate_folders);
    set_authorities(handle, network->system_bundle, network->certificates);
}

bool network_skip_bundle(const struct network *network, CURL *handle)
{
    if (network->has_system_folder)
        set_authorities(handle, NULL,
                        (struct text){network->certificates.data, network->added_size});
    return network->has_system_folder;
}
