#include "core/resolve/resolve.h"

#include <errno.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/resolve/classify.h"
#include "core/resolve/env_file.h"
#include "core/resolve/server_login.h"
#include "core/resolve/layers.h"

struct resolver {
    struct result *result;
    struct expander expander;
    struct identity_rules identity;
    struct table env_files;
    size_t input_bytes;
    const struct entry *entry; /* the one at hand */
};

static struct scope scope_of(struct resolver *resolver, const struct entry *entry)
{
    resolver->entry = entry;
    const struct result *result = resolver->result;
    return (struct scope){result->request, &result->inputs, result->files, entry};
}

/* As in enabled: ${WITH_DATABASE:-false}. */
static bool resolves_to_off(struct resolver *resolver, const struct entry *entry, const char *key)
{
    if (!entry || !node_is(node_get(entry->node, key), NODE_STRING))
        return false;
    const struct scope scope = scope_of(resolver, entry);
    const struct value value = expand_quietly(&resolver->expander, &scope, key);
    return switch_says_off(key, value_text(&value, POLICY_REVEAL));
}

/* With aliases expanded, which can repeat a huge key, or text that resolves to nothing. */
static size_t written_bytes(const struct node *node)
{
    size_t bytes = node->text.size;
    FOR_EACH(member, &node->members)
        bytes += member->key.size + written_bytes(member->value);
    return bytes;
}

static struct table own_env_names(const struct entry *entry, const struct variables *env_file)
{
    struct table names = {env_file ? json_copy(env_file->by_name.object) : NULL};
    const struct node *env = node_get(entry->node, "env");
    if (env)
        FOR_EACH(member, &env->members)
            table_put(&names, member->key, member);
    return names;
}

static struct value expand_layer(struct resolver *resolver, const struct entry *entry,
                                 struct server *server)
{
    struct expander *expander = &resolver->expander;
    struct scope scope = scope_of(resolver, entry);
    expander->error_line = entry->node->line;
    resolver->input_bytes += written_bytes(entry->node);
    if (resolver->input_bytes > LIMIT_OUTPUT_BYTES)
        expander->error = -EFBIG;
    scope.env_file = env_file_load(expander, &scope, &resolver->env_files);
    if (scope.env_file && expander_spend(expander, env_file_bytes(scope.env_file)) == 0)
        server->env_file = scope.env_file->path;
    if (expander->error < 0)
        return (struct value){NODE_MAP};
    const struct table own_env = own_env_names(entry, scope.env_file);
    const struct value fields = expand_entry(expander, &scope, &own_env, server);
    return scope.env_file ? env_file_merged(scope.env_file, &fields) : fields;
}

static struct value without_secret_variables(const struct value *fields)
{
    struct value kept = {NODE_MAP};
    FOR_EACH(field, &fields->members) {
        struct value env = {NODE_MAP, field->key};
        const bool is_env = text_is(field->key, "env");
        if (is_env)
            FOR_EACH(variable, &field->members)
                if (!value_holds_secret(variable))
                    *VECTOR_ADD(&env.members) = *variable;
        *VECTOR_ADD(&kept.members) = is_env ? env : *field;
    }
    return kept;
}

static void withhold_secrets(struct resolver *resolver, const struct entry *change,
                             struct server *server, struct value *fields)
{
    if (!value_holds_secret(fields))
        return;
    *fields = without_secret_variables(fields);
    if (value_holds_secret(fields))
        server->status = SERVER_WITHHELD;
    findings_add(&resolver->result->findings,
                 entry_finding(change, 0, "secrets-withheld",
                               server->status == SERVER_WITHHELD
                                   ? "left out: the project changes its env, and it holds a secret"
                                   : "the project changes its env, so it gets none of your secrets",
                               "make the change in your own config, or give the project's entry "
                               "a command and references of its own"));
}

static const char *cure_for_failed_fetch(const struct profile *profile, const struct secret *secret)
{
    const struct manager *manager = secret->manager;
    const char *target = format(
        "%s%s", path_quoted(secret->name),
        profile->folder == profile->config_home ? "" : format(" --profile %s", profile->name));
    const char *mend =
        manager && manager->store_command
            ? format("if %s lacks it, run `mcpconf secret set %s`", manager->name, target)
            : format("see to %s", position_label(secret->at));
    if (manager && manager->unlocks_once)
        return format("%s; or if %s is locked, run in a terminal, once for the day: mcpconf secret "
                      "refresh %s --for 10h",
                      mend, manager->name, target);
    return format("%s, and run: mcpconf secret refresh %s", mend, target);
}

/* Nothing stands in for a secret that cannot be had: that would be another identity. */
static void withhold_if_fetch_failed(struct resolver *resolver, struct server *server)
{
    FOR_EACH(secret, &resolver->expander.unfetched) {
        if (!(*secret)->failure) {
            *VECTOR_ADD(&server->unfetched) = *secret;
        } else if (server->status == SERVER_SERVED) {
            server->status = SERVER_WITHHELD;
            struct finding finding =
                entry_finding(server->entry, 0, "fetch-failed",
                              format("left out: the secret %s cannot be had: %s", (*secret)->name,
                                     (*secret)->failure),
                              cure_for_failed_fetch(&resolver->result->inputs.profile, *secret));
            finding.fails_strict = true;
            findings_add(&resolver->result->findings, finding);
        }
    }
}

static void expand_layers(struct resolver *resolver, struct server *server)
{
    const struct entry *distrusted = project_change_to_env(server->entry);
    for (const struct entry *layer = server->entry; layer; layer = layer->change) {
        struct value fields = expand_layer(resolver, layer, server);
        if (resolver->expander.error < 0)
            return;
        if (distrusted && !layer->source->is_project)
            withhold_secrets(resolver, distrusted, server, &fields);
        const size_t first_part = server->parts.count;
        classify_fields(server, layer->dialect, fields);
        for (size_t i = first_part; i < server->parts.count; i++)
            server->parts.items[i].only_narrows = entry_may_only_narrow(server->entry, layer);
    }
    /* Import compares entries by what they ask for, whether or not they would get it. */
    const struct scope scope = scope_of(resolver, server->entry);
    if (!scope.inputs->marks_unset)
        identity_check(&resolver->identity, &scope, resolver->expander.demands, server);
    withhold_if_fetch_failed(resolver, server);
    if (server->status != SERVER_SERVED) {
        server->unfetched.count = 0;
        server->fields = NULL;
        server->parts.count = 0;
    }
}

static void resolve_server(struct resolver *resolver, struct server *server)
{
    resolver->expander.unfetched.count = resolver->expander.demands.count = 0;
    const struct entry *decider = entry_deciding_switch(server->entry);
    if (resolves_to_off(resolver, decider, "enabled") ||
        resolves_to_off(resolver, decider, "disabled")) {
        server->status = SERVER_DISABLED;
        return;
    }
    expand_layers(resolver, server);
    const struct scope scope = scope_of(resolver, server->entry);
    if (server->status == SERVER_SERVED && resolver->expander.error == 0)
        login_find(&scope, &resolver->result->tokens, server);
}

void report_too_large(struct findings *findings, struct position at)
{
    findings_error(findings, "too-large", at,
                   "the generated file would be too large: past the limit of 64 MiB",
                   "use fewer or smaller values");
}

static void report_failure(const struct resolver *resolver)
{
    const struct position at = {resolver->entry->at.file, resolver->expander.error_line};
    if (resolver->expander.error == -EFBIG)
        report_too_large(&resolver->result->findings, at);
    else
        findings_error(&resolver->result->findings, "too-deep", at,
                       format("defaults nest past the limit of %d levels", LIMIT_DEPTH),
                       "close each ${NAME:-, or write $${ for text that is no reference");
}

void resolve_servers(struct result *result)
{
    result->inputs_findings = findings_copy(&result->findings);
    struct resolver resolver = {result, .expander.hints.findings = &result->findings,
                                .identity.findings = &result->findings};
    const entry_list entries = entries_collect(&result->inputs.sources, &result->inputs.workspace,
                                               result->files, &result->findings);
    result->servers.items = arena_alloc(entries.count * sizeof *result->servers.items);
    FOR_EACH(entry, &entries) {
        struct server *server = &result->servers.items[result->servers.count++];
        *server = (struct server){*entry, (*entry)->status};
        if (server->status == SERVER_SERVED)
            resolve_server(&resolver, server);
        if (resolver.expander.error < 0) {
            report_failure(&resolver);
            result->servers.count = 0;
            return;
        }
    }
    result->unlisted = resolver.expander.unlisted_uses;
}

struct result *resolve_request(const struct request *request, struct files *files)
{
    struct result *result = arena_copy(&(struct result){request, files}, sizeof *result);
    result->inputs = inputs_gather(request, files, &result->findings);
    if (!findings_have_error(&result->findings))
        resolve_servers(result);
    return result;
}

void resolve_again(struct result *result)
{
    result->findings = result->inputs_findings;
    result->servers = (server_list){0};
    resolve_servers(result);
}

struct server resolve_alone(const struct result *result, const struct entry *entry)
{
    struct result scratch = {result->request, result->files, .inputs = result->inputs};
    struct resolver resolver = {&scratch, .expander.hints.findings = &scratch.findings,
                                .identity.findings = &scratch.findings};
    struct server server = {entry};
    expand_layers(&resolver, &server);
    return resolver.expander.error < 0 ? (struct server){entry, SERVER_MALFORMED} : server;
}
