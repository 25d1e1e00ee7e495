#include "core/resolve/identity.h"

#include "core/base/path.h"
#include "core/secrets/login_index.h"

/* A guarded secret, as it could be reached by reading a file. */
struct stored_secret {
    const char *path;  /* the canonical path of a file or a folder, or NULL */
    struct text value; /* This is searched for in other files. It may be empty. */
    /* If this is NULL, no entry may read the file at all, and the fault says why. */
    const struct binding *binding;
    struct fault fault;
};

/* A shorter value would turn up in unrelated files by chance. */
enum { SHORTEST_SEARCHED = 8 };

static const char *canonical(const struct scope *scope, const char *path)
{
    struct file file;
    return path && files_locate(scope->files, path, &file) == 0 ? file.path : NULL;
}

/* Adds where each bound secret lies: in a file of its own, or in any of these .env files. */
static void add_bound(stored_secret_list *stored, const struct scope *scope,
                      struct declared_secrets declared, variables_list env_files)
{
    const struct table *bindings = &declared.bindings;
    for (void *at = table_first(bindings); at; at = table_next(bindings, at)) {
        FOR_EACH(file, &env_files) {
            const struct variable *line = table_get(&file->by_name, table_key(at));
            if (line)
                *VECTOR_ADD(stored) = (struct stored_secret){canonical(scope, file->path),
                                                             line->value, table_value(at)};
        }
        const struct secret *secret = table_get(&declared.secrets, table_key(at));
        if (secret && secret->manager == &file_manager)
            *VECTOR_ADD(stored) = (struct stored_secret){canonical(scope, secret_path(secret)),
                                                         secret->value, table_value(at)};
    }
}

static void forbid_if_isolated(stored_secret_list *stored, const struct inputs *inputs,
                               const char *path, const char *label)
{
    if (inputs->is_isolated)
        *VECTOR_ADD(stored) = (struct stored_secret){
            path, .fault = {format("the profile %s is isolated, and it reads %s",
                                   inputs->profile.name, label),
                            "name each secret as ${NAME}, and set it in this profile"}};
}

/* The other profile's own problems are reported where that profile is used, not here. */
static void add_other_profile(stored_secret_list *stored, const struct scope *scope,
                              const char *name)
{
    struct findings ignored = {0};
    const char *folder =
        profile_folder(scope->inputs->profile.config_home, name, scope->files, &ignored);
    if (!folder)
        return;
    const struct own_file own = own_file_load(folder, scope->files, &ignored);
    const char *path = canonical(scope, path_join(folder, ".env"));
    /* The user may have given this profile that file, with --env-file or by a link. */
    FOR_EACH(file, &scope->inputs->scope)
        path = strings_equal(path, canonical(scope, file->path)) ? NULL : path;
    struct variables variables = {0};
    if (path)
        secret_file_load(path, &(struct environment){0}, scope->files, &variables, &ignored,
                         &(struct fault){0});
    const size_t first = stored->count;
    add_bound(stored, scope, secrets_declared_in(&own, scope_user_home(scope), &ignored),
              (variables_list){&variables, 1});
    /* Two profiles may hold one value under different rules, so here only the place counts. */
    for (size_t i = first; i < stored->count; i++)
        stored->items[i].value.size = 0;
    forbid_if_isolated(stored, scope->inputs, path, format("the .env of the profile %s", name));
}

/*
 * Lists where guarded secrets lie, in every profile, so that ${file:} and envFile are no way round
 * their rules. It asks no manager.
 */
static stored_secret_list stored_secrets(const struct scope *scope)
{
    const struct inputs *inputs = scope->inputs;
    stored_secret_list stored = {0};
    *VECTOR_ADD(&stored) = (struct stored_secret){
        canonical(scope, logins_folder(&scope->request->process.environment)),
        .fault = {"it reads the file of a login",
                  "declare a secret whose command is `mcpconf token SERVER`, and name that"}};
    add_bound(&stored, scope, (struct declared_secrets){inputs->secrets, inputs->bindings},
              inputs->scope);
    /* A process's environment, and any secret in it, can be read in /proc. */
    forbid_if_isolated(&stored, inputs, "/proc", "a file in /proc");
    for (void *at = table_first(&inputs->bindings); at; at = table_next(&inputs->bindings, at))
        *VECTOR_ADD(&stored) = (struct stored_secret){"/proc", .binding = table_value(at)};
    if (!inputs->profile.name)
        return stored;
    files_stamp_listing(scope->files, path_join(inputs->profile.config_home, "profiles"));
    const string_list names = profile_names(inputs->profile.config_home);
    FOR_EACH(name, &names)
        if (strcmp(*name, inputs->profile.name) != 0)
            add_other_profile(&stored, scope, *name);
    return stored;
}

static bool stored_secret_is_in(const struct stored_secret *stored, const struct file *file)
{
    return (stored->path && path_is_within(file->path, stored->path)) ||
           (stored->value.size >= SHORTEST_SEARCHED &&
            memmem(file->content.data, file->content.size, stored->value.data, stored->value.size));
}

/* A server that is being checked, with the address that its secrets would go to. */
struct candidate {
    stored_secret_list *stored;
    const struct scope *scope;
    const struct inputs *inputs;
    struct server *server;
    demand_list demands;
    const struct url *url; /* NULL unless all that the server is given goes to this address */
    bool awaits_url;       /* Its host is in a secret that has not been fetched yet. */
};

/* A variable such as NODE_OPTIONS or API_URL could send the server's secrets anywhere. */
const struct entry *project_change_to_env(const struct entry *entry)
{
    for (const struct entry *change = entry->change; change; change = change->change)
        if (entry_may_only_narrow(entry, change) && node_get(change->node, "env") &&
            !node_get(entry->node, "url"))
            return change;
    return NULL;
}

static bool is_users_own(const struct entry *entry)
{
    return !entry->source->is_project && !entry->source->is_jailed;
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

/*
 * Some clients prefer such keys as httpUrl to url, run a helper, or let Host choose the site. With
 * a certificate authority of the entry's choice, anyone on the way could pose as the server.
 */
static bool has_other_destination(const struct server *server)
{
    FOR_EACH(part, &server->parts) {
        if (part->role == ROLE_HEADERS_HELPER || part->role == ROLE_SSL_VERIFY ||
            text_is(part->value->key, "command") ||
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
    const struct entry *layer = server->entry;
    while (layer && is_users_own(layer))
        layer = layer->change;
    return layer && has_other_destination(server);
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

/* A server whose host is not known yet passes for now, and is checked again after the fetch. */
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

/* Gives the binding that keeps the server from this name, or from the variable behind it. */
static const struct binding *refusal_of(const struct candidate *candidate,
                                        const struct demand *demand)
{
    const struct table *bindings = &candidate->inputs->bindings;
    const struct lookup *lookup = &demand->lookup;
    const struct binding *refusing = table_get(bindings, lookup->name);
    if (refusing || lookup->origin != ORIGIN_ENVIRONMENT)
        return refusing && !allows(candidate, refusing, demand->layer) ? refusing : NULL;
    /* A variable may hold several bound secrets, and then any of their servers may read it. */
    const struct text variable = lookup->secret ? text_of(lookup->secret->address) : lookup->name;
    for (void *at = table_first(bindings); at; at = table_next(bindings, at)) {
        const char *holder = variable_of(candidate->inputs, table_key(at));
        if (!holder || !text_is(variable, holder))
            continue;
        if (allows(candidate, table_value(at), demand->layer))
            return NULL;
        refusing = table_value(at);
    }
    return refusing;
}

/* The name that the entry itself has: with ALIAS=${TOKEN} in a .env, ALIAS and not TOKEN. */
static struct text name_in_entry(const struct demand *demand)
{
    return demand->through.size ? demand->through : demand->lookup.name;
}

static void withhold(const struct candidate *candidate, const struct demand *demand,
                     enum finding_kind kind, const char *reason, const char *cure)
{
    candidate->server->status = SERVER_WITHHELD;
    entry_report(candidate->scope->findings, demand->layer, demand->line, kind,
                 format("left out: %s", reason), cure);
}

static void withhold_for_binding(const struct candidate *candidate, const struct demand *demand,
                                 const struct binding *binding, const char *how)
{
    const struct entry *change = project_change_to_env(candidate->server->entry);
    if (change)
        withhold(candidate, &(struct demand){.layer = change}, FINDING_BOUND_SECRET,
                 format("the project changes its env, and the secret %s is only for %s",
                        binding->name, binding_label(binding)),
                 "make the change in your own config");
    else
        withhold(candidate, demand, FINDING_BOUND_SECRET,
                 format("%s %s, which is only for %s", how, binding->name, binding_label(binding)),
                 format("if it should have that secret, %s in %s",
                        is_users_own(demand->layer)
                            ? "list its name or its host"
                            : "define the server yourself, or list its host,",
                        position_label(binding->at)));
}

static void check_name(const struct candidate *candidate, const struct demand *demand)
{
    const struct binding *binding = refusal_of(candidate, demand);
    const struct text asked = name_in_entry(demand);
    if (binding)
        withhold_for_binding(candidate, demand, binding,
                             text_is(asked, binding->name)
                                 ? "it names the secret"
                                 : format("its %s comes from the secret", text_label(asked)));
}

static void check_file(const struct candidate *candidate, const struct demand *demand)
{
    if (candidate->stored->count == 0)
        *candidate->stored = stored_secrets(candidate->scope);
    FOR_EACH(stored, candidate->stored) {
        if (candidate->server->status != SERVER_SERVED ||
            !stored_secret_is_in(stored, demand->lookup.file))
            continue;
        if (!stored->binding)
            withhold(candidate, demand, FINDING_FOREIGN_SECRETS, stored->fault.cause,
                     stored->fault.cure);
        else if (!allows(candidate, stored->binding, demand->layer))
            withhold_for_binding(candidate, demand, stored->binding,
                                 "a file that it reads holds the secret");
    }
}

bool demand_is_missing_secret(const struct inputs *inputs, const struct demand *demand)
{
    /* A client would fill in a name that is left as written, from the personal shell. */
    return demand->lookup.origin == ORIGIN_UNSET && !demand->is_optional &&
           (demand->lookup.secret || inputs->is_isolated);
}

/* A field can show that an unset name is a secret's, as in Authorization: Bearer ${X}. */
bool use_is_missing_secret(const struct inputs *inputs, const struct use *use)
{
    return use->is_missing && (inputs_is_secret(inputs, text_of(use->name)) ||
                               name_is_secret(text_of(use->field), SUSPECT_NARROWLY));
}

static void withhold_for_unset(const struct candidate *candidate, const struct demand *demand)
{
    const struct fault fault = demand->lookup.fault;
    const char *name = text_label(name_in_entry(demand));
    const char *profile = candidate->inputs->profile.name;
    const char *what =
        inputs_is_secret(candidate->inputs, name_in_entry(demand)) ? "secret" : "value for";
    if (fault.cause)
        withhold(candidate, demand, FINDING_UNSET_SECRET,
                 format("the %s %s cannot be had: %s", demand->lookup.secret ? "secret" : "file",
                        name, fault.cause),
                 fault.cure);
    else if (demand->env_file_line)
        withhold(
            candidate, demand, FINDING_UNSET_SECRET,
            format("its %s expands %s, which the isolated profile %s does not take from the shell",
                   name, text_label(demand->lookup.name), profile),
            format("write the value in %s, or run in that folder: mcpconf set %s %s=VALUE",
                   position_label(demand->env_file_line->at),
                   path_quoted(candidate->server->entry->label), path_quoted(name)));
    else
        withhold(candidate, demand, FINDING_UNSET_SECRET,
                 format("the isolated profile %s has no %s %s", profile, what, name),
                 cure_by_setup(name, profile));
}

/* An open profile may take a secret from the shell, but that is often the personal account's. */
static void warn_if_from_shell(const struct candidate *candidate, const struct demand *demand,
                               struct table *warned)
{
    const struct inputs *inputs = candidate->inputs;
    const struct lookup *lookup = &demand->lookup;
    const struct secret *declared = table_get(&inputs->secrets, lookup->name);
    if (lookup->origin != ORIGIN_ENVIRONMENT || (declared && declared->manager == &env_manager) ||
        !(inputs_is_secret(inputs, lookup->name) || inputs_is_secret(inputs, demand->through)) ||
        table_get(warned, lookup->name))
        return;
    table_put(warned, lookup->name, demand);
    const char *name = path_quoted(text_label(lookup->name));
    const char *profile = inputs->profile.name;
    entry_report(candidate->scope->findings, demand->layer, demand->line, FINDING_INHERITED_SECRET,
                 format("the profile %s takes %s from the environment, where it may be "
                        "another account's",
                        profile, name),
                 format("run `mcpconf secret set %s --profile %s`; if that is meant, run `mcpconf "
                        "secret link %s env://%s --profile %s`",
                        path_quoted(text_label(name_in_entry(demand))), profile, name, name,
                        profile));
}

/*
 * Adds a demand for each name that a .env line expands, and for those that their lines expand. Each
 * line is followed once for each layer, since lines may refer to each other many times.
 */
static void add_expansions(demand_list *demands)
{
    struct table followed = {0};
    for (size_t i = 0; i < demands->count; i++) {
        struct demand demand = demands->items[i];
        const struct variable *variable = demand.lookup.variable;
        if (!variable || variable->expansions.count == 0)
            continue;
        const struct text key = text_of(format("%p %p %d", (const void *)variable,
                                               (const void *)demand.layer, demand.is_optional));
        if (table_get(&followed, key))
            continue;
        table_put(&followed, key, variable);
        demand.through = name_in_entry(&demand);
        FOR_EACH(expansion, &variable->expansions) {
            const enum origin origin = expansion->earlier        ? ORIGIN_FILE
                                       : expansion->is_inherited ? ORIGIN_ENVIRONMENT
                                       : expansion->has_default  ? ORIGIN_DEFAULT
                                                                 : ORIGIN_UNSET;
            demand.lookup =
                (struct lookup){origin, expansion->name, .variable = expansion->earlier};
            *VECTOR_ADD(demands) = demand;
        }
    }
}

/*
 * Lists the variables that the server must not inherit because they hold bound secrets. In an
 * isolated profile that is every declared secret, even one named like a variable of the machine.
 */
static void list_uninherited(const struct candidate *candidate)
{
    const struct inputs *inputs = candidate->inputs;
    string_list *names = &candidate->server->uninherited;
    for (void *at = table_first(&inputs->bindings); at; at = table_next(&inputs->bindings, at)) {
        const char *name = text_string(table_key(at));
        if (inputs->is_isolated || !allows(candidate, table_value(at), candidate->server->entry))
            string_list_add_all(names,
                                string_list_of(NAMES(name, variable_of(inputs, table_key(at)))));
    }
    for (void *at = table_first(&inputs->secrets); at && inputs->is_isolated;
         at = table_next(&inputs->secrets, at))
        string_list_add(names, text_string(table_key(at)));
}

/* Whether a file is the same for every profile, unlike one in the workspace or profile's folder. */
static bool is_shared_file(const struct scope *scope, const struct file *file)
{
    const struct inputs *inputs = scope->inputs;
    const char *workspace = folder_canonical(inputs->workspace.path, scope->files);
    const char *home = scope_user_home(scope);
    return !path_is_within(file->path, folder_canonical(inputs->profile.folder, scope->files)) &&
           (!path_is_within(file->path, workspace) ||
            path_is_within(folder_canonical(home, scope->files), workspace));
}

/* The written settings, and each file that the entry would read in every profile alike. */
static account_setting_list settings_of(const struct candidate *candidate)
{
    const struct server *server = candidate->server;
    account_setting_list settings = account_settings_of(server, scope_user_home(candidate->scope));
    FOR_EACH(demand, &candidate->demands)
        if (demand->lookup.file && is_shared_file(candidate->scope, demand->lookup.file)) {
            const struct text written = demand->lookup.name;
            const struct value path =
                value_of_string("", written.size > 0 ? text_string(written) : server->env_file);
            const char *name = written.size > 0 ? "file" : "envFile";
            *VECTOR_ADD(&settings) =
                (struct account_setting){name, name, arena_copy(&path, sizeof path)};
        }
    return settings;
}

/* Lists the settings for a message, and gives NULL if there are none. */
static const char *names_of_settings(const struct candidate *candidate)
{
    const account_setting_list settings = settings_of(candidate);
    string_list names = {0};
    FOR_EACH(setting, &settings)
        string_list_add(&names, setting->name);
    return names.count > 0 ? text_label(text_of(join(&names, ", "))) : NULL;
}

/* Returns what could make the server act as somebody, or NULL if it is the same for everybody. */
static const char *sign_of_account(const struct candidate *candidate)
{
    if (server_uses_login(candidate->server))
        return "login";
    FOR_EACH(demand, &candidate->demands) {
        const struct lookup *lookup = &demand->lookup;
        if ((origin_is_secret(lookup->origin) || lookup->origin == ORIGIN_UNSET) &&
            !variable_describes_machine(lookup->name))
            return lookup->file ? "file" : text_label(name_in_entry(demand));
    }
    return names_of_settings(candidate);
}

static void check_folder(const struct candidate *candidate)
{
    const char *sign = sign_of_account(candidate);
    if (sign)
        withhold(
            candidate, &(struct demand){.layer = candidate->server->entry}, FINDING_UNKNOWN_FOLDER,
            format("the client does not tell its folder, and the server's %s may be another "
                   "account's there",
                   sign),
            "give the client one profile with `mcpconf link --user --profile NAME CLIENT`, or "
            "in VS Code's or Cursor's project run `mcpconf link vscode` or `mcpconf link cursor`");
}

static void check_review(const struct candidate *candidate)
{
    const struct entry *entry = candidate->server->entry;
    const char *profile = candidate->inputs->profile.name;
    const char *settings = entry_is_only_inherited(entry) ? names_of_settings(candidate) : NULL;
    if (!settings)
        return;
    withhold(
        candidate, &(struct demand){.layer = entry}, FINDING_NEEDS_REVIEW,
        format("it was not written for the profile %s, and its %s may choose another account",
               profile, settings),
        format("run `mcpconf setup` in that folder, or if that suits %s too, run: mcpconf enable "
               "%s %s",
               profile, path_quoted(entry->label),
               entry->source->is_of_rule ? "--here" : format("--profile %s", profile)));
    candidate->server->status = SERVER_NEEDS_REVIEW;
}

void identity_check(stored_secret_list *stored, const struct scope *scope, demand_list demands,
                    struct server *server)
{
    const struct inputs *inputs = scope->inputs;
    add_expansions(&demands);
    struct candidate candidate = {stored, scope, inputs, server, demands};
    find_destination(&candidate);
    const bool folder_is_unknown = scope->request->settings.folder_is_unknown;
    /* The first rule that is broken gives the one finding. */
    if (server->status == SERVER_SERVED && folder_is_unknown)
        check_folder(&candidate);
    FOR_EACH(demand, &demands)
        if (server->status == SERVER_SERVED)
            (demand->lookup.file ? check_file : check_name)(&candidate, demand);
    if (server->status == SERVER_SERVED && inputs->is_isolated)
        check_review(&candidate);
    FOR_EACH(demand, &demands)
        if (server->status == SERVER_SERVED && demand_is_missing_secret(inputs, demand))
            withhold_for_unset(&candidate, demand);
    if (server->status != SERVER_SERVED) {
        server->settings = settings_of(&candidate);
        return;
    }

    server->is_isolated = inputs->is_isolated || folder_is_unknown;
    list_uninherited(&candidate);
    struct table warned = {0};
    if (inputs->profile.folder != inputs->profile.config_home)
        FOR_EACH(demand, &demands)
            warn_if_from_shell(&candidate, demand, &warned);
}
