/* The address that ends a login, as a browser requests it or a user pastes it. */
#include "core/oauth/listener.h"
#include "core/oauth/protocol.h"
#include "tests/fuzz/harness.h"

static const struct callback_expectation lenient = {"s", "i"}, strict = {"s", "i", true};

static void check_any_address(struct text address)
{
    const struct callback answer = callback_parse(address, &lenient);
    REQUIRE(!answer.code || (answer.code[0] && !answer.failure));
    REQUIRE(!answer.failure || !strpbrk(answer.failure, "\033\r\n"));
    REQUIRE(text_contains(address, "state=") || (!answer.code && !answer.failure));
    REQUIRE(text_contains(address, "iss=") || !callback_parse(address, &strict).code);
}

static void check_request_line(struct text line)
{
    const struct text target = callback_target(line, text_of("/callback"));
    if (target.size == 0)
        return;
    REQUIRE(text_starts_with(target, "/callback") && text_end(target) <= text_end(line));
    check_any_address(target);
}

/* Any code comes back as it was sent, and only with the right state and issuer. */
static void check_encoded(const char *value)
{
    const char *encoded = url_escape(text_of(value));
    const struct callback right =
        callback_parse(text_of(format("http://h/c?code=%s&state=s&iss=i", encoded)), &strict);
    REQUIRE(strcmp(right.code ? right.code : "", value) == 0);
    REQUIRE(!callback_parse(text_of(format("?code=c&state=%s", encoded)), &lenient).code ==
            (strcmp(value, "s") != 0));
    REQUIRE(!callback_parse(text_of(format("?code=c&state=s&iss=%s", encoded)), &lenient).code ==
            (strcmp(value, "i") != 0));
}

void fuzz(struct text input)
{
    const char *text = text_string(input);
    check_any_address(input);
    check_any_address(text_of(format("?state=s&error=e&error_description=%s", text)));
    check_request_line(input);
    check_request_line(text_of(format("GET /callback?state=s&%s", text)));
    check_encoded(text);
}
