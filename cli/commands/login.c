#include <time.h>

#include "cli/browser.h"
#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/secret_store.h"
#include "cli/logins.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/resolve/server_login.h"
#include "core/http/headers.h"
#include "core/oauth/authorize.h"

static struct {
    const char *store;
    bool no_browser;
    bool list;
    bool json;
} options;

/* RFC 3339, or NULL for a token with no stated end. */
static const char *expiry_of(const struct login_entry *entry)
{
    const time_t expires = (time_t)entry->lifetime.expires;
    char text[sizeof "2000-01-01T00:00:00Z"];
    struct tm parts;
    return expires && gmtime_r(&expires, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts)
               ? format("%s", text)
               : NULL;
}

static enum exit_status list_logins(const struct invocation *invocation)
{
    const struct result *result = query_resolve_readable(invocation);
    if (!result)
        return STATUS_FAILED;
    const char *only = invocation->settings.value[SETTING_PROFILE];
    const login_list entries = logins_of_home(result);
    json_t *objects = json_array();
    struct columns table = {0};
    columns_add(&table, TONE_HEADING, NAMES("SERVER", "PROFILE", "STORE", "TOKEN EXPIRES"));
    FOR_EACH(entry, &entries) {
        if (only && strcmp(only, entry->profile) != 0)
            continue;
        const char *store = entry->store ? entry->store->name : "env";
        const char *expiry = expiry_of(entry);
        json_array_append(objects, json_pack("{ss ss ss ss?}", "server", entry->server, "profile",
                                             entry->profile, "store", store, "expires", expiry));
        columns_add(&table, TONE_PLAIN,
                    NAMES(entry->server, entry->profile, store, expiry ? expiry : "not stated"));
    }
    if (options.json)
        print_json(objects);
    else if (json_array_size(objects) > 0)
        columns_print(&table);
    else
        tell("There are no logins. `mcpconf login SERVER` makes one.");
    return STATUS_OK;
}

static void invite_user(const struct invocation *invocation, const struct authorization *pending)
{
    tell("Log in at this address:");
    say("%s", pending->address);
    fflush(stdout);
    if (!options.no_browser && !browser_open(&invocation->process.environment, pending->address))
        tell("No browser could be started, so open it yourself.");
    tell("%s", listener_is_bound(pending->listener)
                   ? "If the browser runs on another machine, it ends on a page that does not "
                     "load. Paste that page's address here."
                   : "Then paste the address that the browser ends on here.");
}

static struct callback wait_for_user(const struct authorization *pending)
{
    for (;;) {
        const struct callback answer = listener_wait(pending->listener, &pending->expected);
        if (answer.code || answer.failure)
            return answer;
        tell("That is not the answer to this login. Paste the whole address, which starts with %s",
             listener_uri(pending->listener));
    }
}

static const char *authorize(const struct invocation *invocation, const struct login_plan *plan)
{
    struct authorization pending;
    struct callback answer = {.failure = authorization_begin(plan, &pending)};
    if (!answer.failure && pending.address) {
        invite_user(invocation, &pending);
        answer = wait_for_user(&pending);
    }
    return answer.failure ? answer.failure : authorization_finish(plan, &pending, answer.code);
}

/* The last layer that has the key decides. With none, it belongs beside the server's definition. */
static const struct entry *layer_for_bridge(const struct entry *entry)
{
    const struct entry *chosen = entry;
    for (; entry; entry = entry->change)
        chosen = node_get(entry->node, "bridge") ? entry : chosen;
    return chosen;
}

/* Returns the file that it has edited. */
static struct saved_file *put_bridge(struct config_edit *config, const struct entry *layer)
{
    const struct profile *profile = &config->result->inputs.profile;
    const char *name = text_string(layer->name);
    const char *rule = config_rule_of_source(config, layer->source);
    const bool is_shared = strcmp(path_parent(layer->source->path), profile->config_home) == 0;
    struct saved_file *file = is_shared ? config->main : config->own;
    edit_put(file,
             rule ? NAMES("folders", rule, "mcp_servers", name, "bridge")
                  : NAMES("mcp_servers", name, "bridge"),
             json_true());
    return file;
}

static enum exit_status write_bridge(const struct invocation *invocation, const char *name)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    const struct entry *layer = NULL;
    FOR_EACH(server, &config.result->servers)
        layer = text_is(server->entry->name, name) ? layer_for_bridge(server->entry) : layer;
    const struct node *stated = layer ? node_get(layer->node, "bridge") : NULL;
    if (stated && json_is_true(stated->typed))
        return STATUS_OK;
    if (!layer || layer->source->is_project) {
        say("%s", stated ? "Its project says `bridge: false`, so clients do not use this login."
                         : "Clients use this login once they restart.");
        return STATUS_OK;
    }
    const struct saved_file *file = put_bridge(&config, layer);
    if (config_save(&config) != STATUS_OK)
        return STATUS_FAILED;
    say("Wrote `bridge: true` in %s, so clients use this login once they restart.",
        config_label(&config, file->path));
    say("Other profiles that share this entry no longer use a client's own login either. Each "
        "needs its own: mcpconf login %s --profile NAME",
        path_quoted(name));
    return STATUS_OK;
}

/* A new login must not drop from a manager into a file only because --store was left out. */
static const struct manager *store_of_old_login(const struct login_request *request)
{
    struct login_entry entry;
    return login_entry_read(request->folder, request->id, &(struct files){0}, &entry) == 0
               ? entry.store
               : NULL;
}

static const char *take_headers(const struct login_target *target, struct login_plan *plan)
{
    if (server_has_own_authorization(target->server))
        return "its entry has an Authorization header or a password in its URL, which would be "
               "sent in place of a login's token; remove that first";
    const char *name;
    json_t *value;
    json_object_foreach(target->start.remote.headers, name, value) {
        const char *text = text_string(text_trim(json_text(value)));
        if (!header_name_is_valid(text_of(name)) || strpbrk(text, "\r\n"))
            return "one of its headers has a line break, or a name that is not valid in HTTP";
        if (text[0])
            string_list_add(&plan->headers, header_line(name, text));
    }
    return NULL;
}

static enum exit_status log_in(const struct invocation *invocation, const char *name)
{
    struct login_target target;
    struct login_plan plan = {&target.start.remote.login, &target.caller};
    if (!secret_store_named(options.store, &plan.store))
        return STATUS_USAGE;
    struct result *result = query_resolve_readable(invocation);
    struct config_edit config;
    if (!result || !config_open(invocation, CONFIG_FOR_HERE, &config) ||
        !secret_store_choose(&config, options.store, &plan.store))
        return STATUS_FAILED;
    const char *failure = login_target_find(invocation, result, name, &target);
    if (!failure)
        failure = take_headers(&target, &plan);
    if (!failure && !options.store && !plan.store)
        plan.store = store_of_old_login(plan.request);
    if (!failure)
        failure = authorize(invocation, &plan);
    log_login(invocation, result, failure ? ACCESS_REFUSED : ACCESS_LOGIN, name);
    if (failure)
        return complain("cannot log in to \"%s\": %s", name, failure);
    say("Logged in to %s in the profile %s. The login is kept in %s.", name, plan.request->profile,
        login_store_label(&(struct login_entry){.store = plan.store}));
    return write_bridge(invocation, name);
}

static enum exit_status command_login(const struct invocation *invocation)
{
    const bool has_server = invocation->arguments.count > 0;
    if (options.list && (has_server || options.store || options.no_browser))
        return complain_of_usage("--list takes no SERVER, --store or --no-browser");
    if (options.list)
        return list_logins(invocation);
    if (!has_server || options.json)
        return complain_of_usage("%s", options.json ? "--json is for --list"
                                                    : "name a server, or use --list");
    return log_in(invocation, invocation->arguments.items[0]);
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"no-browser", .on = &options.no_browser},
    {"list", .on = &options.list},
    {"json", .on = &options.json},
    {0},
};

const struct command login_command = {
    .name = "login",
    .synopsis = "SERVER [--profile NAME] [--store STORE] [--no-browser] | --list [--json]",
    .summary = "log in to a remote server, once for all clients of the profile",
    .run = command_login,
    .flags = flags,
    .most_arguments = 1,
    .complete = complete_servers,
};
