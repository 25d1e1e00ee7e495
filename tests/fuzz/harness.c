#include "tests/fuzz/harness.h"

#include <stdint.h>

#include "core/resolve/layers.h"
#include "core/resolve/resolve.h"
#include "core/views/trust_review.h"
#include "core/views/views.h"

enum { SHARES = 13 };

static void check_view(const struct view *view, const struct result *result)
{
    struct text content;
    struct findings notes = {0};
    if (view_generate(view, result, &notes, &content) < 0) {
        REQUIRE(findings_have_error(&result->findings) || findings_have_error(&notes));
        return;
    }
    REQUIRE(content.size > 0 && text_is_utf8(content));
    REQUIRE(view->secrets != SHOWS_NO_SECRETS || !text_contains(content, "\u2603"));
    REQUIRE(!text_contains(content, "\033"));
}

void fuzz_source(const char *name, struct text input)
{
    /* The secret is a snowman, so the input must not have one of its own. */
    if (text_contains(input, "\u2603") || text_contains(input, "2603") ||
        text_contains(input, "envFile") || text_contains(input, "file:"))
        return;
    static const char block[] = "HOME=/nonexistent\0A=$\u2603{env:A}\0";
    const struct request request = {
        .process = {environment_from_block((struct text){block, sizeof block - 1}),
                    "/nonexistent"}};
    struct result result = {&request, &(struct files){0}};
    result.inputs = (struct inputs){.workspace = workspace_choose(&request),
                                    .last_env_path = "/.env",
                                    .environment = request.process.environment};
    inputs_add_source(&result.inputs, (struct source){name}, input, &result.inputs_findings);
    const entry_list servers = entries_collect(&result.inputs.sources, &result.inputs.workspace,
                                               result.files, &(struct findings){0});
    REQUIRE(!text_contains(review_changes(&servers, json_object()), "\033"));
    resolve_servers(&result);
    /* The inputs share the views out, since making them all for each would be too slow. */
    for (unsigned number = input.size % SHARES; number < view_limit(); number += SHARES) {
        const struct view view = view_numbered(number);
        if (view.name)
            check_view(&view, &result);
    }
}

static int fuzz_in_arena(void *input)
{
    fuzz(*(const struct text *)input);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena_run(fuzz_in_arena, &(struct text){(const char *)data, size});
    return 0;
}
