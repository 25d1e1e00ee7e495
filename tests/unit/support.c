#include "tests/unit/support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/clients/writer.h"
#include "core/start/start.h"
#include "core/system/io.h"

static const char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

static int run_in_scratch_folder(void *context)
{
    const struct test *test = context;
    char folder[] = "/tmp/mcpconf-unit-XXXXXX";
    scratch = text_string(text_of(mkdtemp(folder)));
    test->function();
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void run_in_arena(void **state)
{
    assert_int_equal(arena_run(run_in_scratch_folder, *state), 0);
}

const char *scratch_path(const char *name)
{
    return path_join(scratch, name);
}

const char *scratch_file(const char *name, const char *content)
{
    const char *path = scratch_path(name);
    assert_int_equal(io_make_folders(path_parent(path)), 0);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    assert_int_equal(io_write_fd(fd, text_of(content)), 0);
    close(fd);
    return path;
}

const struct state *scratch_store(void)
{
    struct state *state = arena_alloc(sizeof *state);
    assert_int_equal(state_open(scratch_path("state"), state), 0);
    return state;
}

struct request *request_with(const char *variables)
{
    struct text lines = text_of(format("%s\nHOME=%s\n", variables, scratch));
    struct buffer block = {0};
    while (lines.size > 0) {
        buffer_add(&block, text_take_until(&lines, '\n'));
        buffer_add_char(&block, '\0');
    }
    const struct request request = {
        .state = scratch_store(),
        .process = {environment_from_block(buffer_text(&block)), "/work/app"},
    };
    return arena_copy(&request, sizeof request);
}

struct result *resolve_texts(const char *source, const char *secrets, const char *variables)
{
    struct request *request = request_with(variables);
    request->settings.value[SETTING_SOURCES] =
        scratch_file(source[0] == '{' ? "source.json" : "source.yaml", source);
    request->settings.value[SETTING_ENV_FILES] = scratch_file("secrets.env", secrets);
    return resolve_request(request, arena_alloc(sizeof(struct files)));
}

const char *generated(const struct result *result, const char *view_name)
{
    struct view view = view_named(IN_SESSION, view_name);
    view = view.name ? view : view_named(IN_CLIENTS, view_name);
    struct text content = {0};
    assert_int_equal(view_generate(&view, result, &(struct findings){0}, &content), 0);
    return content.data;
}

json_t *config_at(const struct result *result, size_t index)
{
    assert_true(index < result->servers.count);
    return value_print(result->servers.items[index].fields, POLICY_REVEAL);
}

json_t *masked_config_at(const struct result *result, size_t index)
{
    return value_print(result->servers.items[index].fields, POLICY_MASK);
}

json_t *entries_for(const char *client_name, const struct result *result, struct findings *notes)
{
    const struct client *client = client_named(client_name);
    const struct print_options printing =
        print_options_for(result, POLICY_REVEAL, notes ? notes : &(struct findings){0});
    return json_object_get(client_translate(client, &printing), client->dialect.places[0]);
}

const struct finding *finding_with(const struct result *result, const char *code)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &result->findings.listed[level])
            if (strcmp(finding_code(finding->kind), code) == 0)
                return finding;
    return NULL;
}

static const char *as_double_quote(struct text text, size_t index)
{
    return text.data[index] == '\'' ? "\"" : NULL;
}

void assert_json(const json_t *actual, const char *expected)
{
    const json_t *parsed = json_loads(text_escaped(text_of(expected), as_double_quote).data,
                                      JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    assert_non_null(parsed);
    assert_non_null(actual);
    assert_string_equal(json_line(actual), json_line(parsed));
}
