#include "core/resolve/env_file.h"

#include <errno.h>

#include "core/config/secret_file.h"

struct env_file {
    struct file file;
    struct variables variables;
};

static void drop_what_json_cannot_carry(struct variables *variables, struct findings *findings)
{
    const struct table all = variables->by_name;
    variables->by_name = (struct table){0};
    for (void *at = table_first(&all); at; at = table_next(&all, at)) {
        const struct variable *variable = table_value(at);
        if (variable && text_is_utf8(table_key(at)) && text_is_utf8(variable->value))
            table_put(&variables->by_name, table_key(at), variable);
        else if (variable)
            findings_warn(findings, "not-utf8", variable->at,
                          "this line is left out, because it is not UTF-8", not_utf8_cure);
    }
}

static const char *path_under(const struct scope *scope, const struct value *path,
                              enum policy policy)
{
    return workspace_path_to(&scope->inputs->workspace, scope->files,
                             text_string(value_text(path, policy)));
}

/* The server gets the whole file, and with it whatever the lines expand. */
static void add_demands(struct expander *expander, const struct scope *scope, unsigned line,
                        const struct env_file *loaded)
{
    struct demand demand = {{ORIGIN_FILE, .file = &loaded->file}, scope->entry, line};
    expander_add_demand(expander, demand);
    const struct table *by_name = &loaded->variables.by_name;
    for (void *at = table_first(by_name); at; at = table_next(by_name, at)) {
        const struct variable *variable = table_value(at);
        demand.lookup = (struct lookup){ORIGIN_FILE, text_of(""), .variable = variable};
        demand.through = table_key(at);
        if (variable->expansions.count > 0)
            expander_add_demand(expander, demand);
    }
}

/* Returns NULL after a finding. */
static const struct env_file *read_env_file(const struct scope *scope, const struct value *path,
                                            unsigned line, struct findings *findings)
{
    const char *absolute = path_under(scope, path, POLICY_REVEAL);
    /* The path itself may have come from a secret. */
    const char *label = text_label(text_of(path_under(scope, path, POLICY_MASK)));
    struct env_file *read = arena_alloc(sizeof *read);
    struct fault syntax = {0};
    int error = scope_forbids_file(scope, absolute)
                    ? -EXDEV
                    : files_read(scope->files, absolute, &read->file);
    if (error == 0)
        error =
            secret_file_parse(&read->file, label, inputs_environment(scope->inputs, scope->request),
                              scope->files, &read->variables, findings, &syntax);
    if (error < 0) {
        const struct fault fault = syntax.cause ? syntax : file_fault(error);
        findings_add(findings,
                     entry_finding(scope->entry, line, "unusable-env-file",
                                   format("its envFile %s is not merged: %s", label, fault.cause),
                                   fault.cure));
        return NULL;
    }
    drop_what_json_cannot_carry(&read->variables, findings);
    return read;
}

const struct variables *env_file_load(struct expander *expander, const struct scope *scope,
                                      struct table *loaded)
{
    const struct node *written = node_get(scope->entry->node, "envFile");
    if (!written || written->kind == NODE_NULL)
        return NULL;
    const struct value path = expand_quietly(expander, scope, "envFile");
    if (expander->error < 0)
        return NULL;
    const char *absolute = path_under(scope, &path, POLICY_REVEAL);
    const struct env_file *file =
        scope_forbids_file(scope, absolute) ? NULL : table_get(loaded, text_of(absolute));
    if (!file)
        file = read_env_file(scope, &path, written->line, expander->hints.findings);
    if (!file)
        return NULL;
    table_put(loaded, text_of(absolute), file);
    add_demands(expander, scope, written->line, file);
    return &file->variables;
}

/* The last line of an unquoted Base64 block, such as a key's, reads as a name with no value. */
static struct text masked_name(struct text name, const struct variable *variable)
{
    const bool is_padding = text_span(variable->value, "=") == variable->value.size;
    const bool is_usual = text_span(name, ASCII_UPPER ASCII_DIGITS "_") == name.size;
    return is_padding && !is_usual ? text_of(format("<line %u>", variable->at.line)) : name;
}

struct value env_file_merged(const struct variables *variables, const struct value *fields)
{
    struct value env = {NODE_MAP, text_of("env")};
    const struct table *by_name = &variables->by_name;
    for (void *at = table_first(by_name); at; at = table_next(by_name, at)) {
        const struct variable *variable = table_value(at);
        *VECTOR_ADD(&env.members) =
            value_of_secret(table_key(at), masked_name(table_key(at), variable), variable->value);
    }
    const struct value *own = value_get(fields, "env");
    struct value merged = {NODE_MAP};
    FOR_EACH(field, &fields->members)
        if (!text_is(field->key, "envFile"))
            *VECTOR_ADD(&merged.members) = field == own ? value_merged(&env, own) : *field;
    if (!own && env.members.count > 0)
        *VECTOR_ADD(&merged.members) = env;
    return merged;
}

size_t env_file_bytes(const struct variables *variables)
{
    enum { PUNCTUATION_BYTES = 16 };
    size_t bytes = 0;
    const struct table *by_name = &variables->by_name;
    for (void *at = table_first(by_name); at; at = table_next(by_name, at)) {
        const struct variable *variable = table_value(at);
        bytes += table_key(at).size + variable->value.size + PUNCTUATION_BYTES;
    }
    return bytes;
}
