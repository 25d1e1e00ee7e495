/* Fails the Nth allocation of a render, libyaml's and libc's included, for every N. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/state/access_log.h"
#include "core/state/approvals.h"
#include "tests/unit/support.h"

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);
// NOLINTEND(bugprone-reserved-identifier)

static long until_failure = -1;
static long live_blocks;

static bool must_fail(void)
{
    if (until_failure < 0 || until_failure-- > 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *memory)
{
    live_blocks += memory != NULL;
    return memory;
}

void *malloc(size_t size)
{
    return must_fail() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    if (!memory)
        return malloc(size);
    return must_fail() ? NULL : __libc_realloc(memory, size);
}

void free(void *memory)
{
    live_blocks -= memory != NULL;
    __libc_free(memory);
}

struct attempt {
    const struct request *request;
    struct view view;
    struct text expected;
};

static int render(const struct attempt *attempt, struct text *content)
{
    struct request request = *attempt->request;
    struct files files = {0};
    const int error = request_add_session(&request, "s", &files);
    return error < 0 ? error
                     : view_generate(&attempt->view, resolve_request(&request, &files),
                                     &(struct findings){0}, content);
}

static int render_and_compare(void *context)
{
    const struct attempt *attempt = context;
    struct text content;
    const int error = render(attempt, &content);
    return error < 0 ? error : text_equals(content, attempt->expected) ? 0 : -EBADMSG;
}

static int lowest_free_descriptor(void)
{
    const int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static const struct request *rich_request(void)
{
    scratch_file(".hermes/config.yaml",
                 "base: &base {timeout: 1.5, env: {A: '${A}', B: '${NONE:-${userHome}}'}}\n"
                 "mcp_servers:\n  a: {<<: *base, command: a, args: [--token, x, '${AA}', ~/x], "
                 "envFile: .env}\n"
                 "  b: {url: 'https://u:p@h/?q=${A}', tools: {exclude: [t]}}\n  c: 1\n");
    scratch_file(".hermes/.env", "A=\"pa$word\\n\"\nbroken line\nB=${A}\n");
    scratch_file("app/.env", "P=project\n");
    const char *project = "{\"mcpServers\": {\"p\": {\"command\": \"${P}\\t\"},}} // note";
    const char *path = scratch_file("app/.mcp.json", project);

    const struct request *request = request_with("");
    assert_int_equal(
        approval_grant(request->state, (struct approval_key){path, path}, text_of(project)), 0);
    const struct session session = {.settings.value[SETTING_CWD] = scratch_path("app")};
    assert_int_equal(session_create(request->state, "s", &session), 0);
    return request;
}

static void every_failed_allocation_is_an_error_and_leaks_nothing(void)
{
    struct attempt attempt = {rich_request()};
    for (unsigned number = 0; number < view_limit(); number++) {
        attempt.view = view_numbered(number);
        if (!attempt.view.name)
            continue;
        assert_int_equal(render(&attempt, &attempt.expected), 0);
        const long blocks = live_blocks;
        const int descriptor = lowest_free_descriptor();
        long nth = 0;
        for (bool has_failed = true; has_failed; nth++) {
            until_failure = nth;
            const int outcome = arena_run(render_and_compare, &attempt);
            has_failed = until_failure < 0;
            until_failure = -1;
            if ((outcome != 0 && !(has_failed && outcome == -ENOMEM)) || live_blocks != blocks)
                fail_msg("%s, allocation %ld: outcome %d, %ld leaked", attempt.view.name, nth,
                         outcome, live_blocks - blocks);
            assert_int_equal(lowest_free_descriptor(), descriptor);
        }
        assert_true(nth > 500);
    }
}

static void a_failed_allocation_in_the_log_does_not_end_its_caller(void)
{
    const struct state *state = scratch_store();
    int outcome = -ENOMEM;
    for (long nth = 0; outcome != 0; nth++) {
        until_failure = nth;
        outcome = access_log_add(state, &(struct access_record){ACCESS_START, .server = "s"});
        until_failure = -1;
        assert_true(outcome == -ENOMEM || (outcome == 0 && nth > 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_failed_allocation_is_an_error_and_leaks_nothing),
        TEST(a_failed_allocation_in_the_log_does_not_end_its_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
