/* The WWW-Authenticate header. */
#include "core/oauth/protocol.h"
#include "tests/fuzz/harness.h"

static const char *escape_quotes(struct text text, size_t index)
{
    return text.data[index] == '"' ? "\\\"" : text.data[index] == '\\' ? "\\\\" : NULL;
}

static bool is_null_or_filled(const char *value)
{
    return !value || value[0];
}

static void check_any_header(const char *header)
{
    const struct challenge challenge = challenge_parse(header);
    REQUIRE(is_null_or_filled(challenge.error) && is_null_or_filled(challenge.scope) &&
            is_null_or_filled(challenge.resource_metadata));
    REQUIRE(strcasestr(header, "Bearer") ||
            (!challenge.error && !challenge.scope && !challenge.resource_metadata));

    /* Scopes go into messages and into the browser's address. */
    const char *scope = scope_union(challenge.scope, NULL);
    REQUIRE(strcmp(printable(scope), scope) == 0 && strcmp(scope_union(scope, scope), scope) == 0);
}

/* Whatever is quoted stays one value, and cannot pose as a parameter or a challenge. */
static void check_quoted(const char *value)
{
    const char *quoted = text_string(text_escaped(text_of(value), escape_quotes));
    const struct challenge challenge = challenge_parse(
        format("Basic realm=\"%s\", Bearer scope=\"%s\", error=e, DPoP resource_metadata=r", quoted,
               quoted));
    REQUIRE(strcmp(challenge.scope ? challenge.scope : "", value) == 0);
    REQUIRE(challenge.error && strcmp(challenge.error, "e") == 0 && !challenge.resource_metadata);
}

void fuzz(struct text input)
{
    const char *text = text_string(input);
    check_any_header(text);
    check_any_header(format("Bearer scope=%s", text));
    check_quoted(text);
}
