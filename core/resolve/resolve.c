#include "core/resolve/resolve.h"

#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/resolve/env_file.h"
#include "core/resolve/expand.h"
#include "core/resolve/hints.h"
#include "core/resolve/literals.h"
#include "core/resolve/lookalikes.h"
#include "core/resolve/mask.h"

enum { MOST_LISTED_USES = 50000 };

struct resolver {
    struct result *result;
    struct hints hints;
    struct env_files env_files;
    struct resolved *resolved; /* the server at hand */
    struct site site;          /* the string at hand */
    struct buffer expanded;
    size_t listed_uses;
    size_t input_bytes;
    size_t output_bytes;
    int error;
};

static void record_use(struct resolver *resolver, const struct piece *piece)
{
    if (resolver->listed_uses++ >= MOST_LISTED_USES) {
        resolver->result->unlisted++;
        return;
    }
    const struct use use = {
        .written = reference_label(piece->reference),
        .name = text_label(piece->binding.name),
        .field = place_label(resolver->site.place),
        .line = resolver->site.string->line,
        .origin = piece->binding.origin,
        .defined_at = piece->binding.at,
    };
    *VECTOR_ADD(&resolver->resolved->uses) = use;
}

static int spend(struct resolver *resolver, size_t bytes)
{
    resolver->output_bytes += bytes;
    if (resolver->output_bytes > LIMIT_OUTPUT_BYTES)
        resolver->error = -EFBIG;
    return resolver->error;
}

static int add_quietly(const struct piece *piece, void *context)
{
    struct resolver *resolver = context;
    if (spend(resolver, piece->text.size) == 0)
        buffer_add(&resolver->expanded, piece->text);
    return resolver->error;
}

static int add_and_record(const struct piece *piece, void *context)
{
    struct resolver *resolver = context;
    if (piece->reference) {
        record_use(resolver, piece);
        hints_check_reference(&resolver->hints, &resolver->site, piece->reference, &piece->binding);
    }
    return add_quietly(piece, resolver);
}

/* The text holds until the next call. */
static struct text expand_string(struct resolver *resolver, const struct node *string,
                                 int (*visit)(const struct piece *piece, void *context))
{
    resolver->expanded.size = 0;
    if (resolver->error == 0) {
        resolver->site.string = string;
        resolver->error = expand(resolver->site.scope, string->text, visit, resolver);
    }
    return buffer_text(&resolver->expanded);
}

static json_t *resolve_scalar(void *context, const struct node *scalar, const struct place *place)
{
    struct resolver *resolver = context;
    if (scalar->kind != NODE_STRING)
        return node_to_json(scalar, NULL, NULL);
    resolver->site.place = place;
    json_t *value = json_from_text(expand_string(resolver, scalar, add_and_record));
    if (resolver->error == 0)
        lookalikes_check(&resolver->hints, &resolver->site);
    return value;
}

/* As in enabled: ${WITH_DATABASE:-false}. */
static bool resolves_to_off(struct resolver *resolver, const char *key)
{
    const struct node *value = node_get(resolver->resolved->server->entry, key);
    return node_is(value, NODE_STRING) &&
           server_is_switched_off(key, expand_string(resolver, value, add_quietly));
}

static const char *type_for(const json_t *config)
{
    struct text url = json_text(json_object_get(config, "url"));
    url.size = text_span_until(url, "?#");
    url.size -= text_ends_with(url, "/");
    const bool says_sse = text_is_any_case(json_text(json_object_get(config, "transport")), "sse");
    return says_sse || (text_ends_with(url, "/sse") && !text_ends_with(url, "://sse")) ? "sse"
                                                                                       : "http";
}

/* With aliases expanded, which can repeat a huge key, or text that resolves to nothing. */
static size_t written_bytes(const struct node *node)
{
    size_t bytes = node->text.size;
    FOR_EACH(member, &node->members)
        bytes += member->key.size + written_bytes(member->value);
    return bytes;
}

static const struct table *own_env_names(const struct resolved *resolved)
{
    struct table *names = arena_alloc(sizeof *names);
    if (resolved->env_file)
        names->object = json_copy(resolved->env_file->by_name.object);
    const struct node *env = node_get(resolved->server->entry, "env");
    if (env)
        FOR_EACH(member, &env->members)
            table_put(names, member->key, member);
    return names;
}

static void resolve_server(struct resolver *resolver, const struct scope *scope)
{
    struct resolved *resolved = resolver->resolved;
    const struct node *entry = resolved->server->entry;
    resolver->site = (struct site){.scope = scope, .string = entry};
    resolver->input_bytes += written_bytes(entry);
    if (resolver->input_bytes > LIMIT_OUTPUT_BYTES) {
        resolver->error = -EFBIG;
        return;
    }
    if (resolves_to_off(resolver, "enabled") || resolves_to_off(resolver, "disabled")) {
        resolved->status = SERVER_DISABLED;
        return;
    }
    const struct node *env_file = node_get(entry, "envFile");
    if (env_file && env_file->kind != NODE_NULL) {
        const struct text path = expand_string(resolver, env_file, add_quietly);
        if (resolver->error == 0)
            resolved->env_file = env_file_load(&resolver->env_files, scope, env_file, path);
    }
    if (spend(resolver, env_file_bytes(resolved->env_file)) < 0)
        return;
    resolver->site.own_env = own_env_names(resolved);
    resolved->config = node_to_json(entry, resolve_scalar, resolver);
    env_file_merge(resolved->env_file, ENV_FILE_VALUES, resolved->config);
    if (json_object_get(resolved->config, "url") && !json_object_get(resolved->config, "type"))
        json_object_set(resolved->config, "type", json_string(type_for(resolved->config)));
}

void result_report_too_large(struct result *result, struct position at)
{
    findings_error(&result->findings, "too-large", at,
                   "the generated file would be too large: past the limit of 64 MiB",
                   "use fewer or smaller values");
}

static void report_failure(const struct resolver *resolver)
{
    const struct position at = {resolver->resolved->server->at.file, resolver->site.string->line};
    if (resolver->error == -EFBIG)
        result_report_too_large(resolver->result, at);
    else
        findings_error(&resolver->result->findings, "too-deep", at,
                       format("defaults nest past the limit of %d levels", LIMIT_DEPTH),
                       "close each ${NAME:-, or write $${ for text that is no reference");
}

void resolve_servers(struct result *result)
{
    struct resolver resolver = {
        .result = result,
        .hints = {.findings = &result->findings, .files = result->files},
        .env_files = {.files = result->files, .findings = &result->findings},
    };
    const server_list servers = servers_collect(&result->inputs, &result->findings);
    FOR_EACH(server, &servers) {
        resolver.resolved = VECTOR_ADD(&result->servers);
        *resolver.resolved = (struct resolved){server, server->status};
        if (server->status == SERVER_SERVED)
            resolve_server(&resolver, &(struct scope){result->request, &result->inputs, server});
        if (resolver.error < 0) {
            report_failure(&resolver);
            result->servers.count = 0;
            return;
        }
    }
}

struct result *resolve_request(const struct request *request, struct files *files)
{
    struct result *result = arena_copy(&(struct result){request, files}, sizeof *result);
    result->inputs = inputs_gather(request, files, &result->findings);
    if (!findings_have_error(&result->findings))
        resolve_servers(result);
    return result;
}

static json_t *mask_scalar(void *scope, const struct node *scalar, const struct place *place)
{
    if (scalar->kind == NODE_STRING)
        return json_from_text(mask_resolved(scope, scalar->text, place));
    if (scalar->kind == NODE_NUMBER && place_suggests_secret(place))
        return json_string("<redacted>");
    return node_to_json(scalar, NULL, NULL);
}

static json_t *masked_config(const struct result *result, const struct resolved *resolved)
{
    struct scope scope = {result->request, &result->inputs, resolved->server};
    json_t *masked = node_to_json(resolved->server->entry, mask_scalar, &scope);
    env_file_merge(resolved->env_file, ENV_FILE_MASKS, masked);
    json_t *type = json_object_get(resolved->config, "type");
    if (type && !json_object_get(masked, "type"))
        json_object_set(masked, "type", type);
    return masked;
}

void result_mask_configs(struct result *result)
{
    FOR_EACH(resolved, &result->servers)
        if (resolved->config)
            resolved->config = masked_config(result, resolved);
}
