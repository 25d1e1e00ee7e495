#include "core/http/curl.h"

#include <dlfcn.h>

#include "core/base/limits.h"
#include "core/system/io.h"

struct curl libcurl;

/* The fault has no cause if libcurl is loaded. */
static struct fault libcurl_load(void)
{
    static void *library;
    if (!library)
        library = dlopen("libcurl.so.4", RTLD_LAZY);
    bool is_whole = library != NULL;
#define FIND_CURL_FUNCTION(name)                                                                   \
    is_whole = is_whole && (libcurl.name = __extension__(__typeof__(libcurl.name))                 \
                                dlsym(library, "curl_" #name));
    EACH_CURL_FUNCTION(FIND_CURL_FUNCTION)
    if (is_whole)
        return (struct fault){0};
    return (struct fault){format("libcurl cannot be loaded: %s",
                                 library ? "it is older than 7.85" : printable(dlerror())),
                          "install or repair it, as with: sudo apt install --reinstall libcurl4"};
}

static const char *first_setting(const struct environment *environment, const char *const *names)
{
    while (*names && !environment_setting(environment, *names))
        names++;
    return *names ? environment_setting(environment, *names) : "";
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
static struct fault read_certificates(const struct environment *environment,
                                      struct network *network)
{
    struct buffer *certificates = &network->certificates;
    if (network->tls.authority && !add_certificates(certificates, network->tls.authority))
        return (struct fault){"the file that its ssl_verify names cannot be read",
                              "correct that path"};
    for (const char *const *name = NAMES("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE");
         *name; name++) {
        const char *path = environment_setting(environment, *name);
        if (path && !add_certificates(certificates, path))
            network->unreadable = *name;
    }
    network->added_size = certificates->size;
    if (certificates->size > 0 && network->system_bundle)
        add_certificates(certificates, network->system_bundle);
    return (struct fault){0};
}

struct fault network_open(struct network *network, const struct environment *environment,
                          struct tls_files tls, const struct url *url)
{
    const struct fault fault = libcurl_load();
    if (fault.cause)
        return fault;
    const char *const *proxies = text_is_any_case(url->scheme, "https")
                                     ? NAMES("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
                                     : NAMES("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY");
    /* These two paths were built into libcurl, and either may be NULL. */
    const char *system = NULL, *bundle = NULL;
    CURL *handle = libcurl.easy_init();
    if (!handle)
        arena_exhausted();
    libcurl.easy_getinfo(handle, CURLINFO_CAPATH, &system);
    libcurl.easy_getinfo(handle, CURLINFO_CAINFO, &bundle);
    libcurl.easy_cleanup(handle);
    const char *added = environment_setting(environment, "SSL_CERT_DIR");
    *network = (struct network){
        .proxy = url_is_loopback(url) ? "" : first_setting(environment, proxies),
        .no_proxy = first_setting(environment, NAMES("no_proxy", "NO_PROXY")),
        .system_bundle = bundle,
        /* OpenSSL takes a list of folders with colons between them. */
        .certificate_folders = !added   ? system
                               : system ? format("%s:%s", added, system)
                                        : added,
        .tls = tls,
        .needs_bundle = !system,
    };
    return read_certificates(environment, network);
}

void network_configure(const struct network *network, CURL *handle)
{
    const char *bundle = network->needs_bundle ? network->system_bundle : NULL;
    struct curl_blob blob = {
        network->certificates.data,
        network->needs_bundle ? network->certificates.size : network->added_size, CURL_BLOB_NOCOPY};
    if (libcurl.easy_setopt(handle, CURLOPT_PROXY, network->proxy) != CURLE_OK)
        arena_exhausted();
    libcurl.easy_setopt(handle, CURLOPT_NOPROXY, network->no_proxy);
    libcurl.easy_setopt(handle, CURLOPT_CAPATH, network->certificate_folders);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAPATH, network->certificate_folders);
    /* libcurl prefers the bytes to the file. */
    libcurl.easy_setopt(handle, CURLOPT_CAINFO, bundle);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAINFO, bundle);
    libcurl.easy_setopt(handle, CURLOPT_CAINFO_BLOB, blob.len > 0 ? &blob : NULL);
    libcurl.easy_setopt(handle, CURLOPT_PROXY_CAINFO_BLOB, blob.len > 0 ? &blob : NULL);
    libcurl.easy_setopt(handle, CURLOPT_SSLCERT, network->tls.certificate);
    libcurl.easy_setopt(handle, CURLOPT_SSLKEY, network->tls.key);
    /* With no passphrase at all, OpenSSL would ask for one on the client's terminal. */
    libcurl.easy_setopt(handle, CURLOPT_KEYPASSWD,
                        network->tls.passphrase ? network->tls.passphrase : "");
}

struct fault network_fault(const struct network *network, CURL *handle, CURLcode result)
{
    long proxy_status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status > 0 && !status_is_success(proxy_status))
        return (struct fault){format("the proxy answers HTTP %ld", proxy_status),
                              "check https_proxy, or put the host in no_proxy"};
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return (struct fault){
            "its certificate is not trusted, or is for another name",
            network->unreadable
                ? format("the file that %s names cannot be read; correct that", network->unreadable)
                : "install its authority's certificate, or name that file in SSL_CERT_FILE "
                  "or as the entry's ssl_verify; no setting switches the check off"};
    if (result == CURLE_SSL_CACERT_BADFILE)
        return (struct fault){
            "a file of trusted certificates is damaged",
            "check the files that ssl_verify, SSL_CERT_FILE and NODE_EXTRA_CA_CERTS name"};
    if (result == CURLE_SSL_CERTPROBLEM ||
        (result == CURLE_BAD_FUNCTION_ARGUMENT && network->tls.certificate))
        return (struct fault){
            "its client certificate or that one's key cannot be read",
            "check the PEM files and the passphrase in client_cert and client_key"};
    return (struct fault){format("cannot connect: %s", libcurl.easy_strerror(result)),
                          network->proxy[0] ? "check the url, the proxy, and that the server is up"
                                            : "check the url, and that the server is up"};
}

bool status_is_success(long status)
{
    return status / 100 == HTTP_OK / 100;
}
