#include "core/config/secret_name.h"

#include <string.h>

static bool is_any_case_of(struct text word, const char *const *words)
{
    while (*words && !text_is_any_case(word, *words))
        words++;
    return *words != NULL;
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
        if (is_any_case_of(word, NAMES("pass", "pat", "pw", "pwd", "auth", "pin")))
            return true;
        rest = text_after(rest, word.size ? word.size : 1);
    }
    return false;
}

/* TOKEN_FILE and AUTH_MODE say something about a secret, but hold none. */
static bool ends_in_attribute(struct text name)
{
    for (const char *const *end = NAMES("file", "path", "dir", "url", "uri", "mode", "type",
                                        "method", "name", "user", "host", "port", "limit", "tokens",
                                        "env", "var", "keywords", "prefix", "endpoint", "provider");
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
    return is_any_case_of(text_after(name, start), NAMES("token", "key", "apikey", "secret",
                                                         "password", "pat", "authorization"));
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
    return name_is_secret(name, SUSPECT_NARROWLY) && !is_any_case_of(name, harmless) &&
           !text_starts_with(name, "PASSWORD_STORE_");
}
