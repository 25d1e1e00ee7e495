/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/json.h"
#include "core/resolve/resolve.h"
#include "core/views/views.h"

/* A test that runs in an arena, with an empty scratch folder. */
#define TEST(function)                                                                             \
    {                                                                                              \
#function, run_in_arena, NULL, NULL, &(struct test)                                        \
        {                                                                                          \
            function                                                                               \
        }                                                                                          \
    }

struct test {
    void (*function)(void);
};

void run_in_arena(void **state);

const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *content);
const struct state *scratch_store(void);

/* For a process in /work/app whose HOME is the scratch folder, with more NAME=value lines. */
struct request *request_with(const char *variables);

/* The source is JSON if it starts with "{", else YAML. */
struct result *resolve_texts(const char *source, const char *secrets, const char *variables);

const char *generated(const struct result *result, const char *view_name);

/* A server as mcp.json has it, and as redacted.json does. */
json_t *config_at(const struct result *result, size_t index);
json_t *masked_config_at(const struct result *result, size_t index);

/* The servers in a client's file. The notes may be NULL. */
json_t *entries_for(const char *client_name, const struct result *result, struct findings *notes);

/* The first finding with that code, or NULL. */
const struct finding *finding_with(const struct result *result, const char *code);

/* The expected JSON is written with ' for ". Key order counts. */
void assert_json(const json_t *actual, const char *expected);
