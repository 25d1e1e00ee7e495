/*
 * The references in an entry are replaced by their values in one pass. What a reference puts in is
 * never searched again, so a secret that contains ${X} stays as it is.
 */
#include "core/resolve/resolve.h"

#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/resolve/classify.h"
#include "core/resolve/hints.h"
#include "core/resolve/identity.h"
#include "core/resolve/layers.h"
#include "core/resolve/server_login.h"

enum { MOST_LISTED_USES = 50000, FEW_DEMANDS = 8 };

struct resolver {
    struct scope scope; /* of the entry, or the change to it, that is being expanded */

    /* These last for the whole render. */
    struct hints hints;
    stored_secret_list stored_secrets;
    struct table env_files; /* path -> struct env_file, so that none is read twice */
    size_t use_count, input_bytes, output_bytes;
    bool has_failed; /* A limit is passed, which stops all work. */

    /* These are of the server at hand. */
    struct server *server;
    demand_list demands;
    struct demand first_demands[FEW_DEMANDS]; /* Starting here spares each server an allocation. */
    struct table demanded; /* the references that are in `demands`, once it is past those few */
    struct table own_env;  /* the names that the layer's env and envFile define */

    /* These are of the string at hand. If its site has no hints, no reference is recorded. */
    struct site site;
    piece_list pieces;
};

void report_too_large(struct findings *findings, struct position at)
{
    findings_report(findings, FINDING_TOO_LARGE, at,
                    "the generated file would be too large: past the limit of 64 MiB",
                    "use fewer or smaller values");
}

/* Counts bytes against the limit of a generated file, and returns whether the work may go on. */
static bool spend(struct resolver *resolver, size_t *total, size_t bytes, const struct node *node)
{
    *total += bytes;
    if (*total > LIMIT_OUTPUT_BYTES && !resolver->has_failed)
        report_too_large(resolver->scope.findings,
                         (struct position){resolver->scope.entry->at.file, node->line});
    resolver->has_failed |= *total > LIMIT_OUTPUT_BYTES;
    return !resolver->has_failed;
}

/* References. */

static void add_demand(struct resolver *resolver, struct demand demand)
{
    if (resolver->demands.count < FEW_DEMANDS)
        resolver->demands.items[resolver->demands.count++] = demand;
    else
        *VECTOR_ADD(&resolver->demands) = demand;
}

static void record_reference(struct resolver *resolver, const struct token *reference,
                             const struct lookup *lookup)
{
    const struct site *site = &resolver->site;
    const bool is_unset = lookup->origin == ORIGIN_UNSET;
    const bool is_optional =
        site->string->is_optional || (is_unset && site_leaves_to_server(site, reference->name));
    const struct demand demand = {*lookup, site->scope->entry, site->string->line, is_optional};
    /* A huge entry may repeat one name a million times. For a few, the table is too slow. */
    const bool is_among_first = resolver->demands.count < FEW_DEMANDS;
    if (is_among_first || !table_get(&resolver->demanded, reference->written))
        add_demand(resolver, demand);
    if (!is_among_first && !is_optional)
        table_put(&resolver->demanded, reference->written, resolver);
    /* A server that is left out for this reference gets a finding that says so, and no hint. */
    if (!demand_is_missing_secret(site->scope->inputs, &demand))
        hints_check_reference(site, reference, lookup);
    if (resolver->use_count++ < MOST_LISTED_USES)
        *VECTOR_ADD(&resolver->server->uses) = (struct use){
            .written = reference_label(reference),
            .name = text_label(lookup->name),
            .field = place_label(site->place),
            .line = site->string->line,
            .origin = lookup->origin,
            .is_missing = is_unset && !lookup->fault.cause && !is_optional,
            .defined_at = lookup->at,
        };
}

/* Text and references that stay as written join up, so that a long run of them is one piece. */
static bool continues(const struct piece *last, const struct piece *piece)
{
    return last->origin == piece->origin && text_end(last->text) == piece->text.data &&
           (piece->origin == ORIGIN_UNSET ||
            (piece->origin == ORIGIN_TEXT && last->name.data == piece->name.data));
}

static void add_piece(struct resolver *resolver, struct piece piece)
{
    piece_list *pieces = &resolver->pieces;
    if (!spend(resolver, &resolver->output_bytes, piece.text.size, resolver->site.string) ||
        (piece.text.size == 0 && !origin_is_secret(piece.origin)))
        return;
    if (pieces->count > 0 && continues(&pieces->items[pieces->count - 1], &piece))
        pieces->items[pieces->count - 1].text.size += piece.text.size;
    else
        *VECTOR_ADD(pieces) = piece;
}

static void expand_text(struct resolver *resolver, struct text text, struct text default_of);

static void add_reference(struct resolver *resolver, const struct token *reference)
{
    const struct lookup lookup = lookup_reference(&resolver->scope, reference);
    if (lookup.origin == ORIGIN_UNFETCHED)
        *VECTOR_ADD(&resolver->server->unfetched) =
            table_get(&resolver->scope.inputs->secrets, lookup.name);
    if (resolver->site.hints)
        record_reference(resolver, reference, &lookup);
    if (lookup.origin == ORIGIN_DEFAULT)
        expand_text(resolver, reference->default_text, reference->name);
    else if (origin_has_value(lookup.origin))
        add_piece(resolver, (struct piece){lookup.value, lookup.origin, lookup.name});
    else if (lookup.origin == ORIGIN_NOT_UTF8)
        add_piece(resolver, (struct piece){reference->written, lookup.origin,
                                           text_of(reference_label(reference))});
    else
        add_piece(resolver, (struct piece){reference->written, lookup.origin});
}

static void expand_text(struct resolver *resolver, struct text text, struct text default_of)
{
    const struct scope *scope = &resolver->scope;
    while (!resolver->has_failed && text.size > 0) {
        struct token token;
        resolver->has_failed = reference_scan(&text, scope->entry->dialect->syntax, &token) < 0;
        if (resolver->has_failed)
            findings_report(scope->findings, FINDING_TOO_DEEP,
                            (struct position){scope->entry->at.file, resolver->site.string->line},
                            format("defaults nest past the limit of %d levels", LIMIT_DEPTH),
                            "close each ${NAME:-, or write $${ for text that is no reference");
        else if (token.kind == TOKEN_TEXT)
            add_piece(resolver, (struct piece){token.written, ORIGIN_TEXT, default_of});
        else
            add_reference(resolver, &token);
    }
}

static struct value expand_string(struct resolver *resolver, const struct node *string,
                                  const struct place *place, struct hints *hints)
{
    resolver->site = (struct site){&resolver->scope, &resolver->own_env, string, place, hints};
    resolver->pieces = (piece_list){0};
    const bool starts_at_home = site_starts_at_home(&resolver->site);
    if (starts_at_home)
        add_reference(resolver, &(struct token){TOKEN_NAME, text_of("~"), text_of("userHome")});
    expand_text(resolver, text_after(string->text, starts_at_home), (struct text){0});
    if (hints && !resolver->has_failed)
        hints_check_text(&resolver->site);
    return value_of_pieces(&resolver->pieces, place);
}

/*
 * Whether a later change of the user's gives this variable of the layer's env another value. The
 * server then does not need what the first one refers to.
 */
static bool is_replaced(const struct resolver *resolver, struct text variable)
{
    for (const struct entry *later = resolver->scope.entry->change; later; later = later->change) {
        const struct node *value = node_get(node_get(later->node, "env"), text_string(variable));
        if (value && !value->is_optional && !entry_may_only_narrow(resolver->server->entry, later))
            return true;
    }
    return false;
}

static struct value expand_node(struct resolver *resolver, const struct node *node,
                                const struct place *place)
{
    const struct place *map = place ? place->parent : NULL;
    if (map && !map->parent && text_is(place_key(map), "env") &&
        is_replaced(resolver, place_key(place)))
        return value_of_string("", ""); /* This keeps the variable's place in the order. */
    if (node->kind == NODE_STRING)
        return expand_string(resolver, node, place, &resolver->hints);
    if (!node_is_container(node))
        return value_of_literal(node, place);
    struct value container = {node->kind, text_of("")};
    for (size_t i = 0; i < node->members.count && !resolver->has_failed; i++) {
        const struct member *member = &node->members.items[i];
        const struct place *inner = arena_copy(&(struct place){place, node, i}, sizeof *inner);
        struct value value = expand_node(resolver, member->value, inner);
        value.key = member->key;
        const piece_list pieces = value_pieces(&value);
        if (!member->value->is_optional || pieces.count != 1 ||
            pieces.items->origin != ORIGIN_UNSET)
            *VECTOR_ADD(&container.members) = value;
    }
    return container;
}

/* Expands a key that is needed before the rest, and records nothing. An absent one gives a null. */
static struct value expand_early(struct resolver *resolver, const char *key)
{
    const struct node *entry = resolver->scope.entry->node;
    FOR_EACH(member, &entry->members)
        if (text_is(member->key, key) && member->value->kind != NODE_NULL) {
            const struct place place = {NULL, entry, (size_t)(member - entry->members.items)};
            return expand_string(resolver, member->value, arena_copy(&place, sizeof place), NULL);
        }
    return (struct value){NODE_NULL};
}

/* A server's envFile. Most clients read none, so its variables are merged into the env. */

struct env_file {
    struct file file;
    struct variables variables; /* those that JSON can carry */
    struct value env;           /* the same, as a map */
    size_t bytes;               /* about as many as they add to a generated file */
};

/* The last line of an unquoted Base64 block, such as a key's, reads as a name with no value. */
static struct text masked_name(struct text name, const struct variable *variable)
{
    const bool is_padding = text_span(variable->value, "=") == variable->value.size;
    const bool is_usual = text_span(name, ASCII_UPPER ASCII_DIGITS "_") == name.size;
    return is_padding && !is_usual ? text_of(format("<line %u>", variable->at.line)) : name;
}

static void take_variables(struct env_file *file, struct findings *findings)
{
    enum { PUNCTUATION_BYTES = 16 };
    const struct table all = file->variables.by_name;
    file->variables.by_name = (struct table){0};
    file->env = (struct value){NODE_MAP, text_of("env")};
    for (void *at = table_first(&all); at; at = table_next(&all, at)) {
        const struct text name = table_key(at);
        const struct variable *variable = table_value(at);
        if (variable && text_is_utf8(name) && text_is_utf8(variable->value)) {
            table_put(&file->variables.by_name, name, variable);
            *VECTOR_ADD(&file->env.members) =
                value_of_secret(name, masked_name(name, variable), variable->value);
            file->bytes += name.size + variable->value.size + PUNCTUATION_BYTES;
        } else if (variable) {
            findings_report(findings, FINDING_NOT_UTF8, variable->at,
                            "this line is left out, because it is not UTF-8", not_utf8_cure);
        }
    }
}

/* The absolute path of the envFile, revealed for reading it or masked for a message. */
static const char *env_file_path(const struct scope *scope, const struct value *path,
                                 enum policy policy)
{
    const struct workspace workspace =
        workspace_for(scope->entry->source, &scope->inputs->workspace);
    return workspace_path_to(&workspace, scope->files, text_string(value_text(path, policy)));
}

/* Gives NULL after a finding if the file is unusable. */
static const struct env_file *load_env_file(struct resolver *resolver, const struct value *path,
                                            unsigned line)
{
    const struct scope *scope = &resolver->scope;
    const char *absolute = env_file_path(scope, path, POLICY_REVEAL);
    const bool is_forbidden = scope_forbids_file(scope, absolute);
    struct env_file *read = table_get(&resolver->env_files, text_of(absolute));
    if (read && !is_forbidden)
        return read;
    read = arena_alloc(sizeof *read);
    /* The path itself may have come from a secret. */
    const char *label = text_label(text_of(env_file_path(scope, path, POLICY_MASK)));
    struct fault syntax = {0};
    int error = is_forbidden ? -EXDEV : files_read(scope->files, absolute, &read->file);
    if (error == 0)
        error = secret_file_parse(&read->file, label, &scope->inputs->environment, scope->files,
                                  &read->variables, scope->findings, &syntax);
    if (error < 0) {
        const struct fault fault = syntax.cause ? syntax : file_fault(error);
        entry_report(scope->findings, scope->entry, line, FINDING_UNUSABLE_ENV_FILE,
                     format("its envFile %s is not merged: %s", label, fault.cause), fault.cure);
        return NULL;
    }
    take_variables(read, scope->findings);
    table_put(&resolver->env_files, text_of(absolute), read);
    return read;
}

/* The server gets the whole of its envFile, and with it whatever the lines expand. */
static const struct env_file *demand_env_file(struct resolver *resolver)
{
    const struct entry *layer = resolver->scope.entry;
    const struct value path = expand_early(resolver, "envFile");
    if (path.kind == NODE_NULL || resolver->has_failed)
        return NULL;
    const struct node *written = node_get(layer->node, "envFile");
    const struct env_file *file = load_env_file(resolver, &path, written->line);
    if (!file || !spend(resolver, &resolver->output_bytes, file->bytes, written))
        return NULL;
    struct demand demand = {{ORIGIN_FILE, .file = &file->file}, layer, written->line};
    add_demand(resolver, demand);
    const struct table *by_name = &file->variables.by_name;
    for (void *at = table_first(by_name); at; at = table_next(by_name, at)) {
        demand.lookup = (struct lookup){ORIGIN_FILE, text_of(""), .variable = table_value(at)};
        demand.through = table_key(at);
        demand.env_file_line = demand.lookup.variable;
        if (demand.lookup.variable->expansions.count > 0 && !is_replaced(resolver, demand.through))
            add_demand(resolver, demand);
    }
    resolver->server->env_file = file->variables.path;
    resolver->scope.env_file = &file->variables;
    return file;
}

/* Layers: an entry, and the changes to it. */

/*
 * The size of an entry as written, with its YAML aliases expanded. An alias can repeat a huge key,
 * or text that resolves to nothing, and neither would count against the limit of the output.
 */
static size_t written_bytes(const struct node *node)
{
    size_t bytes = node->text.size;
    FOR_EACH(member, &node->members)
        bytes += member->key.size + written_bytes(member->value);
    return bytes;
}

static struct value expand_layer(struct resolver *resolver, const struct entry *layer)
{
    resolver->scope.entry = layer;
    spend(resolver, &resolver->input_bytes, written_bytes(layer->node), layer->node);
    const struct env_file *file = demand_env_file(resolver);
    resolver->demanded = (struct table){0};
    resolver->own_env = (struct table){file ? json_copy(file->variables.by_name.object) : NULL};
    FOR_EACH_MEMBER(member, node_get(layer->node, "env"))
        table_put(&resolver->own_env, member->key, member);
    const struct value fields = expand_node(resolver, layer->node, NULL);
    resolver->scope.env_file = NULL;
    if (!file)
        return fields;
    const struct value rest = value_without(&fields, NAMES("envFile"));
    const struct value *own = value_get(&fields, "env");
    const struct value env = own ? value_merged(&file->env, own) : file->env;
    return own || env.members.count > 0 ? value_with(&rest, env) : rest;
}

/* Takes the secrets out of the user's env. A secret in any other field leaves the server out. */
static void withhold_secrets(const struct resolver *resolver, const struct entry *change,
                             struct value *fields)
{
    const struct value *env = value_get(fields, "env");
    if (env) {
        struct value harmless = {NODE_MAP, env->key};
        FOR_EACH(variable, &env->members)
            if (!value_holds_secret(variable))
                *VECTOR_ADD(&harmless.members) = *variable;
        *fields = value_with(fields, harmless);
    }
    if (value_holds_secret(fields))
        resolver->server->status = SERVER_WITHHELD;
    entry_report(resolver->scope.findings, change, 0, FINDING_SECRETS_WITHHELD,
                 resolver->server->status == SERVER_WITHHELD
                     ? "left out: the project changes its env, and it holds a secret"
                     : "the project changes its env, so it gets none of your secrets",
                 "make the change in your own config, or give the project's entry "
                 "a command and references of its own");
}

static void add_layer(struct resolver *resolver, const struct entry *layer)
{
    struct server *server = resolver->server;
    struct value fields = expand_layer(resolver, layer);
    if (resolver->has_failed)
        return;
    const struct entry *distrusted = project_change_to_env(server->entry);
    if (distrusted && !layer->source->is_project && value_holds_secret(&fields))
        withhold_secrets(resolver, distrusted, &fields);
    const size_t first_part = server->parts.count;
    classify_fields(server, layer->dialect, fields);
    for (size_t i = first_part; i < server->parts.count; i++)
        server->parts.items[i].only_narrows = entry_may_only_narrow(server->entry, layer);
}

/*
 * `docker run -e NAME` counts as a reference to NAME. This makes a change to the entry that puts
 * such references into its env, or returns NULL if none is needed. A name that the engine would
 * inherit anyway, with the same value, needs none.
 */
static const struct entry *references_for_container(const struct scope *scope,
                                                    const struct server *server)
{
    const text_list names = variables_passed_by(server);
    json_t *env = NULL;
    FOR_EACH(name, &names) {
        const struct lookup found =
            lookup_reference(scope, &(struct token){TOKEN_VARIABLE, .name = *name});
        const bool is_inherited =
            !found.secret && !found.at.file &&
            (!scope->inputs->is_isolated || variable_describes_machine(*name));
        if (is_inherited || value_get(server_value(server, ROLE_ENV), text_string(*name)))
            continue;
        env = env ? env : json_object();
        json_put(env, *name, json_string(format("${env:%s}", text_string(*name))));
    }
    if (!env)
        return NULL;
    struct entry *change = arena_copy(server->entry, sizeof *change);
    change->node = node_from_json(json_pack("{so}", "env", env));
    change->change = NULL;
    return change;
}

static void expand_layers(struct resolver *resolver)
{
    const struct entry *entry = resolver->server->entry;
    resolver->demands = (demand_list){resolver->first_demands};
    for (const struct entry *layer = entry; layer && !resolver->has_failed; layer = layer->change)
        add_layer(resolver, layer);
    resolver->scope.entry = entry;
    const struct entry *implied = references_for_container(&resolver->scope, resolver->server);
    if (implied && !resolver->has_failed)
        add_layer(resolver, implied);
    resolver->scope.entry = entry;
}

/* Servers. */

static const char *cure_for_failed_fetch(const struct profile *profile, const struct secret *secret)
{
    const struct manager *manager = secret->manager;
    const char *target = path_quoted(secret->name);
    if (profile->folder != profile->config_home)
        target = format("%s --profile %s", target, profile->name);
    const char *mend = secret->shared_from ? "run `mcpconf setup`"
                                           : format("see to %s", position_label(secret->at));
    if (manager && manager->store_command && !secret->shared_from)
        mend = format("if %s lacks it, run `mcpconf setup` or `mcpconf secret set %s`",
                      manager->name, target);
    if (manager && manager->unlocks_once)
        return format("%s; or if %s is locked, run in a terminal, once for the day: mcpconf secret "
                      "refresh %s --for 10h",
                      mend, manager->name, target);
    return format("%s, and run: mcpconf secret refresh %s", mend, target);
}

/* Applies the rules of identity. A server that they leave out loses its fields and its login. */
static void judge(struct resolver *resolver)
{
    const struct scope *scope = &resolver->scope;
    struct server *server = resolver->server;
    server->varies_by_folder = scope->inputs->profile.varies_by_folder;
    /* Import compares entries by what they ask for, whether or not they would get it. */
    if (!scope->inputs->marks_unset)
        identity_check(&resolver->stored_secrets, scope, resolver->demands, server);
    /* Nothing stands in for a secret that cannot be had: that would be another identity. */
    FOR_EACH(secret, &server->unfetched)
        if ((*secret)->failure && server->status == SERVER_SERVED) {
            server->status = SERVER_WITHHELD;
            entry_report(scope->findings, server->entry, 0, FINDING_FETCH_FAILED,
                         format("left out: the secret %s cannot be had: %s", (*secret)->name,
                                (*secret)->failure),
                         cure_for_failed_fetch(&scope->inputs->profile, *secret));
        }
    if (server->status != SERVER_SERVED) {
        server->unfetched.count = server->parts.count = 0;
        server->login = LOGIN_UNUSED;
        server->token = NULL;
        server->fields = NULL;
    }
}

/* Reads a switch that may have a reference, as in enabled: ${WITH_DATABASE:-false}. */
static enum truth resolve_switch(struct resolver *resolver, const char *key, enum truth if_absent)
{
    if (!resolver->scope.entry)
        return if_absent;
    const struct value value = expand_early(resolver, key);
    return value.kind == NODE_NULL ? if_absent : truth_of(value_text(&value, POLICY_REVEAL));
}

/* A switch that cannot be read may have been meant to keep the server off. */
static void refuse_switch(struct resolver *resolver, const struct entry *layer, const char *key)
{
    *resolver->server = (struct server){resolver->server->entry, SERVER_MALFORMED};
    entry_report(resolver->scope.findings, layer, node_get(layer->node, key)->line,
                 FINDING_MALFORMED_SERVER, format("left out: %s is not understood", key),
                 "make it true or false; give a reference a default, as in ${NAME:-false}");
}

static void resolve_server(struct resolver *resolver, struct server *server, struct table *tokens)
{
    resolver->server = server;
    const struct entry *decider = resolver->scope.entry = entry_deciding_switch(server->entry);
    const enum truth enabled = resolve_switch(resolver, "enabled", SAYS_YES);
    const enum truth disabled = resolve_switch(resolver, "disabled", SAYS_NO);
    if (enabled == SAYS_NO || disabled == SAYS_YES) {
        *server = (struct server){server->entry, SERVER_DISABLED};
        return;
    }
    expand_layers(resolver);
    if (resolver->has_failed)
        return;
    server->login = login_find(&resolver->scope, tokens, server);
    judge(resolver);
    /* A switch may refer to a secret, and can then be judged only after the fetch. */
    if ((enabled == SAYS_NEITHER || disabled == SAYS_NEITHER) && server->status == SERVER_SERVED &&
        server->unfetched.count == 0)
        refuse_switch(resolver, decider, enabled == SAYS_NEITHER ? "enabled" : "disabled");
}

void resolve_servers(struct result *result)
{
    result->findings = findings_copy(&result->inputs_findings);
    if (findings_have_error(&result->findings))
        return;
    struct resolver resolver = {
        {result->request, &result->inputs, result->files, .findings = &result->findings}};
    const entry_list entries = entries_collect(&result->inputs.sources, &result->inputs.workspace,
                                               result->files, &result->findings);
    struct server *servers = arena_alloc(entries.count * sizeof *servers);
    for (size_t i = 0; i < entries.count && !resolver.has_failed; i++) {
        servers[i] = (struct server){entries.items[i], entries.items[i]->status};
        if (servers[i].status == SERVER_SERVED)
            resolve_server(&resolver, &servers[i], &result->tokens);
    }
    result->servers = (server_list){servers, resolver.has_failed ? 0 : entries.count};
    if (!resolver.has_failed && resolver.use_count > MOST_LISTED_USES)
        result->unlisted = resolver.use_count - MOST_LISTED_USES;
}

struct result *resolve_request(const struct request *request, struct files *files)
{
    struct result *result = arena_copy(&(struct result){request, files}, sizeof *result);
    result->inputs = inputs_gather(request, files, &result->inputs_findings);
    resolve_servers(result);
    return result;
}

struct server resolve_alone(const struct result *result, const struct entry *entry)
{
    struct server server = {entry};
    struct findings ignored = {0};
    struct resolver resolver = {
        {result->request, &result->inputs, result->files, .findings = &ignored}, .server = &server};
    expand_layers(&resolver);
    if (resolver.has_failed)
        return (struct server){entry, SERVER_MALFORMED};
    judge(&resolver);
    return server;
}

const struct server *result_server(const struct result *result, const char *name)
{
    FOR_EACH(server, &result->servers)
        if (text_is(server->entry->name, name))
            return server;
    return NULL;
}
