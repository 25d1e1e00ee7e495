#include "core/resolve/identity.h"

#include "core/base/path.h"
#include "core/config/secret_name.h"
#include "core/secrets/login_index.h"

/* One server under the rules. */
struct candidate {
    struct identity_rules *rules;
    const struct scope *scope;
    struct server *server;
    const struct url *url; /* as in struct recipient */
    bool awaits_url;       /* Its host is in a secret that has not been fetched yet. */
};

/* A variable such as NODE_OPTIONS or API_URL could send the server's secrets anywhere. */
const struct entry *project_change_to_env(const struct entry *entry)
{
    for (const struct entry *change = entry->change; change; change = change->change)
        if (change->source->is_project && !entry->source->is_project &&
            node_get(change->node, "env") && !node_get(entry->node, "url"))
            return change;
    return NULL;
}

static bool is_users_own(const struct entry *entry)
{
    return !entry->source->is_project && !entry->source->is_jailed;
}

static bool is_wholly_users_own(const struct entry *entry)
{
    for (; entry; entry = entry->change)
        if (!is_users_own(entry))
            return false;
    return true;
}

/* Node.js takes "https:host" for a URL too, and a client may expand a variable into one. */
static bool holds_address(const struct value *value)
{
    FOR_EACH(member, &value->members)
        if (holds_address(member))
            return true;
    const struct text text = value_text(value, POLICY_REVEAL);
    return text_contains(text, ":") || text_contains(text, "$");
}

/* Some clients prefer such keys as httpUrl to url, run a helper, or let Host choose the site. */
static bool has_other_destination(const struct server *server)
{
    FOR_EACH(part, &server->parts) {
        if (part->role == ROLE_HEADERS_HELPER || text_is(part->value->key, "command") ||
            (part->role == ROLE_OTHER && holds_address(part->value)))
            return true;
        FOR_EACH(header, &part->value->members)
            if (part->role == ROLE_HEADERS && text_is_any_case(header->key, "Host"))
                return true;
    }
    return false;
}

bool server_may_be_diverted(const struct server *server)
{
    return !is_wholly_users_own(server->entry) && has_other_destination(server);
}

static void find_destination(struct candidate *candidate)
{
    const struct server *server = candidate->server;
    const struct value *written = server_value(server, ROLE_URL);
    if (!written || server_may_be_diverted(server))
        return;
    /* A client may expand a ${NAME} that is left before the host, and so move the host. */
    struct url url;
    if (url_parse(value_text(written, POLICY_REVEAL), &url) && !text_contains(url.userinfo, "$"))
        candidate->url = arena_copy(&url, sizeof url);
    else
        candidate->awaits_url = value_is_unfetched(written);
}

/* A server that awaits its URL is judged again after the fetch, before anything is handed out. */
static bool allows(const struct candidate *candidate, const struct binding *binding,
                   const struct entry *layer)
{
    const struct entry *entry = candidate->server->entry;
    const bool is_own = is_users_own(entry) && is_users_own(layer) && !project_change_to_env(entry);
    return binding_allows(binding,
                          &(struct recipient){is_own ? &entry->name : NULL, candidate->url}) ||
           (candidate->awaits_url && binding->hosts.count > 0);
}

/* The variable that a bound secret is read from, or NULL if a manager has it. */
static const char *variable_of(const struct inputs *inputs, struct text name)
{
    const struct secret *secret = table_get(&inputs->secrets, name);
    return !secret ? text_string(name) : secret->manager == &env_manager ? secret->address : NULL;
}

/* A variable may hold several bound secrets, and then any of their servers may read it. */
static const struct binding *refusal_of_variable(const struct candidate *candidate,
                                                 struct text variable, const struct entry *layer)
{
    const struct inputs *inputs = candidate->scope->inputs;
    const struct binding *refusing = NULL;
    for (void *at = table_first(&inputs->bindings); at; at = table_next(&inputs->bindings, at)) {
        const char *holder = variable_of(inputs, table_key(at));
        if (!holder || !text_is(variable, holder))
            continue;
        if (allows(candidate, table_value(at), layer))
            return NULL;
        refusing = table_value(at);
    }
    return refusing;
}

static const struct binding *refusal_of_name(const struct candidate *candidate,
                                             const struct demand *demand)
{
    const struct lookup *lookup = &demand->lookup;
    const struct binding *binding = table_get(&candidate->scope->inputs->bindings, lookup->name);
    if (binding)
        return allows(candidate, binding, demand->layer) ? NULL : binding;
    if (lookup->origin != ORIGIN_ENVIRONMENT)
        return NULL;
    return refusal_of_variable(
        candidate, lookup->secret ? text_of(lookup->secret->address) : lookup->name, demand->layer);
}

/* The name that the entry asks for, which may only lead to the demand's through a .env. */
static struct text name_in_entry(const struct demand *demand)
{
    return demand->through.size ? demand->through : demand->lookup.name;
}

static void withhold(const struct candidate *candidate, const struct demand *demand,
                     const char *code, const char *reason, const char *cure)
{
    candidate->server->status = SERVER_WITHHELD;
    struct finding finding =
        entry_finding(demand->layer, demand->line, code, format("left out: %s", reason), cure);
    finding.fails_strict = true;
    findings_add(candidate->rules->findings, finding);
}

static void withhold_for_binding(const struct candidate *candidate, const struct demand *demand,
                                 const struct binding *binding, const char *how)
{
    const struct entry *change = project_change_to_env(candidate->server->entry);
    if (change) {
        withhold(candidate, &(struct demand){.layer = change}, "bound-secret",
                 format("the project changes its env, and the secret %s is only for %s",
                        binding->name, binding_label(binding)),
                 "make the change in your own config");
        return;
    }
    withhold(candidate, demand, "bound-secret",
             format("%s %s, which is only for %s", how, binding->name, binding_label(binding)),
             format("if it should have that secret, %s in %s",
                    is_users_own(demand->layer) ? "list its name or its host"
                                                : "define the server yourself, or list its host,",
                    position_label(binding->at)));
}

static void check_name(const struct candidate *candidate, const struct demand *demand)
{
    const struct binding *binding = refusal_of_name(candidate, demand);
    if (!binding)
        return;
    const struct text asked = name_in_entry(demand);
    withhold_for_binding(candidate, demand, binding,
                         text_is(asked, binding->name)
                             ? "it names the secret"
                             : format("its %s comes from the secret", text_label(asked)));
}

static bool is_login_file(const struct scope *scope, const struct file *file)
{
    struct file logins;
    return files_locate(scope->files, logins_folder(&scope->request->process.environment),
                        &logins) == 0 &&
           path_is_within(file->path, logins.path);
}

static void check_file(const struct candidate *candidate, const struct demand *demand)
{
    if (is_login_file(candidate->scope, demand->lookup.file)) {
        withhold(candidate, demand, "foreign-secrets", "it reads the file of a login",
                 "declare a secret whose command is `mcpconf token SERVER`, and name that");
        return;
    }
    struct identity_rules *rules = candidate->rules;
    if (!rules->has_stored)
        rules->stored = stored_secrets(candidate->scope);
    rules->has_stored = true;
    FOR_EACH(stored, &rules->stored) {
        if (!stored_secret_is_in(stored, demand->lookup.file))
            continue;
        if (!stored->binding)
            withhold(candidate, demand, "foreign-secrets",
                     format("the profile %s is isolated, and it reads %s",
                            candidate->scope->inputs->profile.name, stored->label),
                     "name each secret as ${NAME}, and set it in this profile");
        else if (!allows(candidate, stored->binding, demand->layer))
            withhold_for_binding(candidate, demand, stored->binding,
                                 "a file that it reads holds the secret");
        if (candidate->server->status != SERVER_SERVED)
            return;
    }
}

bool demand_is_missing_secret(const struct inputs *inputs, const struct demand *demand)
{
    const struct lookup *lookup = &demand->lookup;
    if (lookup->origin != ORIGIN_UNSET || demand->is_optional)
        return false;
    return lookup->secret || (inputs->is_isolated && (inputs_is_secret(inputs, lookup->name) ||
                                                      inputs_is_secret(inputs, demand->through)));
}

static void check_is_set(const struct candidate *candidate, const struct demand *demand)
{
    const struct inputs *inputs = candidate->scope->inputs;
    if (!demand_is_missing_secret(inputs, demand))
        return;
    const struct fault fault = demand->lookup.fault;
    const char *name = text_label(name_in_entry(demand));
    if (fault.cause)
        withhold(candidate, demand, "unset-secret",
                 format("the secret %s cannot be had: %s", name, fault.cause), fault.cure);
    else
        withhold(candidate, demand, "unset-secret",
                 format("the isolated profile %s has no secret %s", inputs->profile.name, name),
                 format("run: %s", secret_set_in_profile(name, inputs->profile.name)));
}

static void warn_if_from_shell(const struct candidate *candidate, const struct demand *demand,
                               struct table *warned)
{
    const struct inputs *inputs = candidate->scope->inputs;
    const struct lookup *lookup = &demand->lookup;
    const struct secret *declared = table_get(&inputs->secrets, lookup->name);
    if (lookup->origin != ORIGIN_ENVIRONMENT || (declared && declared->manager == &env_manager) ||
        !(inputs_is_secret(inputs, lookup->name) || inputs_is_secret(inputs, demand->through)) ||
        table_get(warned, lookup->name))
        return;
    table_put(warned, lookup->name, demand);
    const char *name = path_quoted(text_label(lookup->name));
    const char *profile = inputs->profile.name;
    findings_add(
        candidate->rules->findings,
        entry_finding(
            demand->layer, demand->line, "inherited-secret",
            format("the profile %s takes %s from the environment, where it may be "
                   "another account's",
                   profile, name),
            format("run `%s`; if that is meant, run `mcpconf secret link %s env://%s --profile %s`",
                   secret_set_in_profile(text_label(name_in_entry(demand)), profile), name, name,
                   profile)));
}

static struct demand demand_through(const struct demand *outer, const struct expansion *expansion)
{
    const enum origin origin = expansion->earlier        ? ORIGIN_FILE
                               : expansion->is_inherited ? ORIGIN_ENVIRONMENT
                               : expansion->has_default  ? ORIGIN_DEFAULT
                                                         : ORIGIN_UNSET;
    struct demand inner = *outer;
    inner.lookup = (struct lookup){origin, expansion->name, .variable = expansion->earlier};
    inner.through = name_in_entry(outer);
    return inner;
}

/* Adds the names that .env lines expand, however long the chain. A layer follows a line once. */
static void add_expansions(demand_list *demands)
{
    struct table followed = {0};
    for (size_t i = 0; i < demands->count; i++) {
        const struct demand outer = demands->items[i];
        const struct variable *variable = outer.lookup.variable;
        if (!variable || variable->expansions.count == 0)
            continue;
        const struct text key = text_of(format("%p %p %d", (const void *)variable,
                                               (const void *)outer.layer, outer.is_optional));
        if (table_get(&followed, key))
            continue;
        table_put(&followed, key, variable);
        FOR_EACH(expansion, &variable->expansions)
            *VECTOR_ADD(demands) = demand_through(&outer, expansion);
    }
}

/* Secrets that only look like one by their name are left to variable_is_secret(). */
static void list_uninherited(const struct candidate *candidate)
{
    const struct inputs *inputs = candidate->scope->inputs;
    string_list *names = &candidate->server->uninherited;
    for (void *at = table_first(&inputs->bindings); at; at = table_next(&inputs->bindings, at)) {
        const char *variable = variable_of(inputs, table_key(at));
        if (!inputs->is_isolated && allows(candidate, table_value(at), candidate->server->entry))
            continue;
        string_list_add(names, text_string(table_key(at)));
        if (variable)
            string_list_add(names, variable);
    }
    for (void *at = table_first(&inputs->secrets); at && inputs->is_isolated;
         at = table_next(&inputs->secrets, at))
        string_list_add(names, text_string(table_key(at)));
}

void identity_check(struct identity_rules *rules, const struct scope *scope, demand_list demands,
                    struct server *server)
{
    struct candidate candidate = {rules, scope, server};
    find_destination(&candidate);
    add_expansions(&demands);
    FOR_EACH(demand, &demands)
        if (server->status == SERVER_SERVED)
            (demand->lookup.file ? check_file : check_name)(&candidate, demand);
    FOR_EACH(demand, &demands)
        if (server->status == SERVER_SERVED)
            check_is_set(&candidate, demand);
    if (server->status != SERVER_SERVED)
        return;

    list_uninherited(&candidate);
    struct table warned = {0};
    const struct profile *profile = &scope->inputs->profile;
    if (profile->folder != profile->config_home)
        FOR_EACH(demand, &demands)
            warn_if_from_shell(&candidate, demand, &warned);
}
