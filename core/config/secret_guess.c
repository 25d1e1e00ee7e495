#include "core/config/secret_guess.h"

#include <ctype.h>

#include "core/base/spelling.h"

typedef bool text_test(struct text text, const char *part);

static bool any_passes(text_test *test, struct text text, const char *const *parts)
{
    while (*parts && !test(text, *parts))
        parts++;
    return *parts != NULL;
}

static size_t count_of(struct text text, const char *characters)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] && strchr(characters, text.data[i]);
    return count;
}

static bool mentions_secret(struct text name)
{
    char start[256] = "";
    if (name.size > 0)
        memcpy(start, name.data, name.size < sizeof start ? name.size : sizeof start - 1);
    for (const char *const *part = NAMES("token", "key", "secret", "passw", "passphrase",
                                         "credential", "authorization", "cookie", "bearer");
         *part; part++)
        if (strcasestr(start, *part))
            return true;
    /* These are too short to count inside another word, as in PATH or AUTHOR. */
    for (struct text rest = text_of(start); rest.size > 0;) {
        const struct text word = {rest.data, text_span(rest, ASCII_UPPER ASCII_LOWER ASCII_DIGITS)};
        if (any_passes(text_is_any_case, word, NAMES("pass", "pat", "pw", "pwd", "auth", "pin")))
            return true;
        rest = text_after(rest, word.size ? word.size : 1);
    }
    return false;
}

/* TOKEN_FILE and AUTH_MODE say something about a secret, but hold none. */
static bool ends_in_attribute(struct text name)
{
    for (const char *const *end =
             NAMES("file", "path", "dir", "url", "uri", "mode", "type", "method", "name", "user",
                   "host", "port", "limit", "tokens", "env", "var", "keywords", "prefix",
                   "endpoint", "provider", "timeout", "ttl", "interval", "seconds", "retries");
         *end; end++)
        if (name.size >= strlen(*end) &&
            text_is_any_case(text_after(name, name.size - strlen(*end)), *end))
            return true;
    return false;
}

static bool ends_in_secret(struct text name)
{
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != '_' && name.data[start - 1] != '-')
        start--;
    return any_passes(
        text_is_any_case, text_after(name, start),
        NAMES("token", "key", "apikey", "secret", "password", "pat", "authorization"));
}

bool name_is_secret(struct text name, enum suspicion suspicion)
{
    if (suspicion == SUSPECT_SURELY)
        return ends_in_secret(name);
    return mentions_secret(name) && (suspicion == SUSPECT_WIDELY || !ends_in_attribute(name));
}

bool variable_is_secret(struct text name)
{
    static const char *const harmless[] = {
        "PWD",        "SSH_AUTH_SOCK",          "GNOME_KEYRING_CONTROL",  "GNOME_KEYRING_PID",
        "KEYTIMEOUT", "TOKENIZERS_PARALLELISM", "PYTHON_KEYRING_BACKEND", NULL};
    /* These unlock a whole password manager. */
    if (text_is(name, "BW_SESSION") || text_starts_with(name, "OP_SESSION_"))
        return true;
    return name_is_secret(name, SUSPECT_NARROWLY) &&
           !any_passes(text_is_any_case, name, harmless) &&
           !text_starts_with(name, "PASSWORD_STORE_");
}

/*
 * Case does not count, since proxies and npm's settings come in both. docs/identity.md prints this
 * table, and a test compares the two.
 */
static const char *const machine_variables[] = {
    // clang-format off
    /* The user and the shell. */
    "HOME", "USER", "LOGNAME", "SHELL", "PATH", "PWD", "HOSTNAME", "TMPDIR", "TMP", "TEMP",
    "EDITOR", "VISUAL", "PAGER", "BROWSER",
    /* The locale and the terminal. */
    "LANG", "LANGUAGE", "LC_*", "LOCALE_ARCHIVE", "TZ", "TZDIR", "TERM", "TERMINFO*", "COLORTERM",
    "NO_COLOR", "FORCE_COLOR",
    /* The desktop. */
    "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_*",
    "WSL_DISTRO_NAME", "WSL_INTEROP",
    /* Proxies and certificate authorities. */
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "NODE_USE_*", "AWS_CA_BUNDLE",
    "GIT_SSL_CAINFO", "NIX_SSL_CERT_FILE",
    /* JavaScript's runtimes and package managers. */
    "NODE_PATH", "NVM_*", "FNM_*", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "DENO_DIR",
    "COREPACK_HOME", "NPM_CONFIG_PREFIX", "NPM_CONFIG_CACHE", "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_CAFILE", "NPM_CONFIG_OFFLINE", "PLAYWRIGHT_BROWSERS_PATH", "PUPPETEER_CACHE_DIR",
    "PUPPETEER_EXECUTABLE_PATH",
    /* Python's. */
    "PYTHONPATH", "PYTHONHOME", "PYTHONUNBUFFERED", "PYTHONUTF8", "PYTHONIOENCODING", "VIRTUAL_ENV",
    "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PIPX_HOME", "PIPX_BIN_DIR", "PIP_INDEX_URL",
    "PIP_CACHE_DIR", "PIP_CERT", "UV_CACHE_DIR", "UV_TOOL_DIR", "UV_PYTHON*", "UV_INDEX_URL",
    "UV_DEFAULT_INDEX", "UV_NATIVE_TLS", "UV_OFFLINE",
    /* Other runtimes. */
    "GOROOT", "GOPATH", "GOPROXY", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME",
    "JAVA_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "ASDF_DIR", "ASDF_DATA_DIR",
    "MISE_DATA_DIR", "HOMEBREW_PREFIX", "NIX_PATH", "NIX_LD*", "LD_LIBRARY_PATH",
    /* Containers and regions. */
    "DOCKER_HOST", "CONTAINER_HOST", "AWS_REGION", "AWS_DEFAULT_REGION",
    /* What clients and mcpconf tell a server. */
    "CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS", "HERMES_HOME", "MCPCONF_*",
    NULL
    // clang-format on
};

bool variable_describes_machine(struct text name)
{
    return patterns_match(machine_variables, name) && !variable_is_secret(name);
}

enum { LONGEST_LABEL_PART = 8 };

struct text known_token_at(struct text text)
{
    static const char *const prefixes[] = {
        "sk-",      "sk_",   "rk_",   "ghp_",  "gho_", "ghs_", "ghu_", "github_pat_",
        "glpat-",   "xox",   "xapp-", "AIza",  "AKIA", "hf_",  "ntn_", "secret_",
        "lin_api_", "figd_", "tvly-", "pplx-", "sbp_", "eyJ",  NULL};
    /* A JSON Web Token starts with {" in Base64, and has dots between its parts. */
    const bool has_dots = text_starts_with(text, "eyJ");
    const struct text token = {text.data,
                               text_span(text, has_dots ? TOKEN_CHARACTERS "." : TOKEN_CHARACTERS)};
    /* A package's name may have such a prefix too, but no capitals and few digits. */
    const bool is_token = token.size >= SHORTEST_TOKEN &&
                          any_passes(text_starts_with, token, prefixes) &&
                          (count_of(token, ASCII_UPPER) > 0 || count_of(token, ASCII_DIGITS) > 4);
    return (struct text){text.data, is_token ? token.size : 0};
}

/*
 * In random Base64, two of five neighbours are a letter and a digit, or a small letter and then a
 * capital. Names such as Qwen3-235B-A22B-Instruct-2507 stay below one in five.
 */
bool word_looks_random(struct text word)
{
    size_t changes = 0;
    for (size_t i = 1; i < word.size; i++) {
        const unsigned char left = (unsigned char)word.data[i - 1];
        const unsigned char right = (unsigned char)word.data[i];
        changes += (islower(left) && isupper(right)) || (isalpha(left) && isdigit(right)) ||
                   (isdigit(left) && isalpha(right));
    }
    return word.size >= SHORTEST_TOKEN && changes * 5 > word.size &&
           count_of(word, ASCII_DIGITS) > 0 && count_of(word, ASCII_UPPER) > 0 &&
           count_of(word, ASCII_LOWER) > 0;
}

struct text word_after_label(struct text word)
{
    for (;;) {
        const size_t size = text_span(word, ASCII_LOWER);
        if (size < 2 || size > LONGEST_LABEL_PART || text_span(text_after(word, size), "-_") == 0)
            return word;
        word = text_after(word, size + 1);
    }
}

static bool starts_as_path(struct text text)
{
    return any_passes(text_starts_with, text, NAMES("/", "./", "../", "~/")) &&
           !text_starts_with(text, "//");
}

bool leads_to_public_word(struct text before)
{
    const bool is_in_url = text_contains(before, "://");
    if (!is_in_url && text_contains(before, "="))
        text_take_until(&before, '=');
    return (starts_as_path(before) && !is_in_url) ||
           text_starts_with(before, "https://raw.githubusercontent.com/") ||
           any_passes(text_ends_with, before,
                      NAMES("sha1:", "sha256:", "sha256=", "sha512:", "@", ".git#", "rev=", "ref=",
                            "/commit/", "/tree/", "/blob/", "/archive/", "/raw/")) ||
           (text_starts_with(before, "git") && text_ends_with(before, "#")) ||
           text_starts_with(before, "github:");
}

/* Takes the last word off a name in snake_case, kebab-case or camelCase. */
static struct text take_last_word(struct text *name)
{
    while (name->size > 0 && !isalnum((unsigned char)name->data[name->size - 1]))
        name->size--;
    const char *end = text_end(*name);
    for (bool is_whole = false; !is_whole && name->size > 0;) {
        const unsigned char first = (unsigned char)name->data[--name->size];
        const unsigned char before = name->size > 0 ? (unsigned char)name->data[name->size - 1] : 0;
        is_whole = !isalnum(before) || (islower(before) && isupper(first));
    }
    return text_between(text_end(*name), end);
}

bool name_is_of_identifier(struct text name)
{
    const struct text last = take_last_word(&name);
    return !text_is_any_case(take_last_word(&name), "session") &&
           any_passes(text_is_any_case, last,
                      NAMES("id", "ids", "uuid", "sha", "sha256", "commit", "rev", "revision",
                            "ref", "digest", "checksum", "fingerprint", "version", "tag", "model",
                            "account", "org", "organization", "tenant", "workspace", "project",
                            "bucket", "image"));
}

bool name_is_false_alarm(struct text name)
{
    struct text start = text_after(name, text_span(name, "-"));
    start.size = text_span(start, ASCII_UPPER ASCII_LOWER);
    const struct text last = take_last_word(&name);
    const bool is_key = text_is_any_case(last, "key") || text_is_any_case(last, "keys");
    return any_passes(text_is_any_case, start,
                      NAMES("no", "disable", "enable", "skip", "without", "ignore", "require")) ||
           any_passes(text_is_any_case, last,
                      NAMES("enabled", "disabled", "required", "stdin", "realm")) ||
           (is_key &&
            any_passes(text_is_any_case, take_last_word(&name),
                       NAMES("project", "space", "team", "issue", "sort", "partition", "cache")));
}

/* Base64 may start with a slash too, but has no dots and no such first folder. */
static bool is_path(struct text value)
{
    return starts_as_path(value) && text_span(value, ASCII_WORD "/.~@-") == value.size &&
           (text_contains(value, ".") || any_passes(text_starts_with, value,
                                                    NAMES("~/", "/etc/", "/run/", "/var/", "/opt/",
                                                          "/srv/", "/mnt/", "/home/")));
}

static bool is_flag(struct text value)
{
    return text_starts_with(value, "-") && text_span(value, ASCII_LOWER "-") == value.size &&
           (value.size == 2 || text_starts_with(value, "--"));
}

bool value_is_harmless(struct text value)
{
    return is_path(value) || is_flag(value) ||
           any_passes(text_is_any_case, value,
                      NAMES("true", "false", "yes", "no", "on", "off", "none", "null", "oauth",
                            "oauth2", "basic", "bearer", "stdio"));
}

/* npm:name@1.2.3 and image:tag@sha256:... have the same form as an address with a password. */
static bool is_version(struct text text)
{
    text_skip(&text, "v");
    return (text_span(text, ASCII_DIGITS "^~") > 0 && count_of(text, ".") < 3) ||
           any_passes(text_is, text, NAMES("", "latest", "next", "main", "master")) ||
           text_starts_with(text, "sha256:");
}

/* Oracle writes user/password@host, which owner/repository@COMMIT must not be taken for. */
static bool skip_slash_before_password(struct text *rest, struct text user, struct text host)
{
    return text_span(user, ASCII_WORD) == user.size &&
           text_span(host, ASCII_DIGITS "abcdef") < host.size && text_skip(rest, "/") &&
           text_span_until(*rest, "/:") > (size_t)(host.data - 1 - rest->data);
}

struct text password_in_address(struct text word)
{
    const struct text user = {word.data, text_span(word, TOKEN_CHARACTERS ".")};
    const char *at = memrchr(word.data, '@', word.size);
    const struct text host = text_between(at ? at + 1 : text_end(word), text_end(word));
    struct text rest = text_after(word, user.size);
    const bool has_password =
        at && user.size > 0 && !text_contains(word, "://") && !is_version(host) &&
        !any_passes(text_is, user, NAMES("npm", "jsr", "github", "mailto")) &&
        (text_skip(&rest, ":") || skip_slash_before_password(&rest, user, host));
    return text_between(rest.data, has_password ? at : rest.data);
}
