#include "core/config/secret_guess.h"

#include <ctype.h>

enum { LONGEST_LABEL_PART = 8 };

typedef bool text_test(struct text text, const char *part);

static bool any_passes(text_test *test, struct text text, const char *const *parts)
{
    while (*parts && !test(text, *parts))
        parts++;
    return *parts != NULL;
}

static bool has_any(struct text text, const char *characters)
{
    return text_span_until(text, characters) < text.size;
}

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
    size_t digits = 0;
    for (size_t i = 0; i < token.size; i++)
        digits += isdigit((unsigned char)token.data[i]) != 0;
    /* A package's name may have such a prefix too, but no capitals and few digits. */
    const bool is_token = token.size >= SHORTEST_TOKEN &&
                          (has_any(token, ASCII_UPPER) || digits > 4) &&
                          any_passes(text_starts_with, token, prefixes);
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
    return word.size >= SHORTEST_TOKEN && changes * 5 > word.size && has_any(word, ASCII_DIGITS) &&
           has_any(word, ASCII_UPPER) && has_any(word, ASCII_LOWER);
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
    size_t dots = 0;
    for (size_t i = 0; i < text.size; i++)
        dots += text.data[i] == '.';
    text_skip(&text, "v");
    return (text_span(text, ASCII_DIGITS "^~") > 0 && dots < 3) ||
           any_passes(text_is, text, NAMES("", "latest", "next", "main", "master")) ||
           text_starts_with(text, "sha256:");
}

struct text password_in_address(struct text word)
{
    const struct text user = {word.data, text_span(word, TOKEN_CHARACTERS ".")};
    const char *at = memrchr(word.data, '@', word.size);
    struct text rest = text_after(word, user.size);
    const bool has_password = at && user.size > 0 && text_skip(&rest, ":") &&
                              !text_contains(word, "://") &&
                              !any_passes(text_is, user, NAMES("npm", "jsr", "github", "mailto")) &&
                              !is_version(text_between(at + 1, text_end(word)));
    return text_between(rest.data, has_password ? at : rest.data);
}
