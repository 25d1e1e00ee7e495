/* `login`, `logout` and `token`: a profile's OAuth logins to remote servers. */
#include <time.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/logins.h"
#include "core/base/path.h"
#include "core/oauth/authorize.h"
#include "core/oauth/token.h"
#include "core/resolve/server_login.h"

static struct {
    const char *store, *login_id;
    bool no_browser, list, json;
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
    const char *only = invocation->settings.value[SETTING_PROFILE];
    const login_list entries = logins_of_home(query_resolve_readable(invocation));
    json_t *objects = json_array();
    struct columns table = {0};
    columns_add(&table, TONE_HEADING,
                NAMES("SERVER", "PROFILE", "STORE", "TOKEN EXPIRES", "ACCOUNT"));
    FOR_EACH(entry, &entries) {
        if (only && strcmp(only, entry->profile) != 0)
            continue;
        const char *store = entry->store ? entry->store->name : "env";
        const char *expiry = expiry_of(entry);
        json_array_append(objects, json_pack("{ss ss ss ss? ss?}", "server", entry->server,
                                             "profile", entry->profile, "store", store, "expires",
                                             expiry, "account", entry->account));
        columns_add(&table, TONE_PLAIN,
                    NAMES(entry->server, entry->profile, store, expiry ? expiry : "not stated",
                          entry->account ? entry->account : "not stated"));
    }
    if (options.json)
        print_json(objects);
    else if (json_array_size(objects) > 0)
        columns_print(&table);
    else
        tell("There are no logins. `mcpconf login SERVER` makes one.");
    return STATUS_OK;
}

/* Quotes keep a word together, as in a shell. Nothing else is special. */
static const char *take_word(struct text *rest)
{
    struct buffer word = {0};
    char quote = '\0';
    for (; rest->size > 0 && (quote || rest->data[0] != ' '); *rest = text_after(*rest, 1)) {
        const char next = rest->data[0];
        if (next == quote)
            quote = '\0';
        else if (!quote && (next == '"' || next == '\''))
            quote = next;
        else
            buffer_add_char(&word, next);
    }
    *rest = text_trim(*rest);
    return buffer_text(&word).data;
}

static const char *with_address(const char *word, const char *address)
{
    const char *at = strstr(word, "%s");
    return at ? format("%.*s%s%s", (int)(at - word), word, address, at + strlen("%s")) : word;
}

/* A browser on WSL is often one path with spaces in it, under "Program Files". */
static string_list argv_of(struct text command, const char *address)
{
    string_list argv = {0};
    if (text_starts_with(command, "/") && access(text_string(command), X_OK) == 0)
        string_list_add(&argv, text_string(command));
    else
        for (struct text rest = command; rest.size > 0;)
            string_list_add(&argv, with_address(take_word(&rest), address));
    if (!text_contains(command, "%s"))
        string_list_add(&argv, address);
    return argv;
}

/*
 * Starts $BROWSER, else xdg-open, with no shell, and leaves it running. As for xdg-open, $BROWSER
 * lists commands with colons between them, and %s in one stands for the address. It gets no stream
 * of ours: stdin is for the pasted address, and a caller may wait for stdout.
 */
static bool browser_open(const struct environment *environment, const char *address)
{
    const char *stated = environment_setting(environment, "BROWSER");
    for (struct text rest = text_of(stated ? stated : "xdg-open"); rest.size > 0;) {
        const struct text command = text_trim(text_take_until(&rest, ':'));
        const struct child_plan plan = {argv_of(command, address),
                                        environment_entries(environment)};
        struct child *browser;
        if (command.size > 0 && child_start(&plan, &browser) == 0) {
            child_detach(browser);
            return true;
        }
    }
    return false;
}

static void invite_user(const struct invocation *invocation, const struct authorization *pending)
{
    if (pending->may_take_other_account)
        tell("This server cannot be told to ask which account to use. If your browser is logged in "
             "to another one, use a private window.");
    tell("Log in at this address:");
    say("%s", pending->address);
    fflush(stdout);
    if (!options.no_browser && !browser_open(&invocation->process.environment, pending->address))
        tell("No browser could be started, so open it yourself.");
    tell("%s", pending->listener.is_bound
                   ? "If the browser runs on another machine, it ends on a page that does not "
                     "load. Paste that page's address here."
                   : "Then paste the address that the browser ends on here.");
}

/* Returns why it failed, or NULL. */
static const char *authorize(const struct invocation *invocation, const struct login_target *target,
                             struct authorization *pending)
{
    if (server_has_own_authorization(target->start.server))
        return "its entry has an Authorization header or a password in its URL, which would be "
               "sent in place of a login's token; remove that first";
    const char *unfit = headers_from_json(target->start.remote.headers, &pending->headers).cause;
    /* A new login must not drop from a manager into a file only because --store was left out. */
    FOR_EACH(old, &pending->logins)
        if (!options.store && !pending->store && strcmp(old->id, pending->request->id) == 0)
            pending->store = old->store;
    struct callback answer = {.failure = unfit ? unfit : authorization_begin(pending)};
    if (!answer.failure && pending->address)
        invite_user(invocation, pending);
    while (pending->address && !answer.code && !answer.failure) {
        answer = listener_wait(&pending->listener);
        if (!answer.code && !answer.failure)
            tell("That is not the answer to this login. Paste the whole address, which starts with "
                 "%s",
                 pending->listener.uri);
    }
    return answer.failure ? answer.failure : authorization_finish(pending, answer.code);
}

static void report_login(const struct authorization *made)
{
    const struct login_request *request = made->request;
    const char *account = made->found.record.account;
    say("Logged in to %s%s in the profile %s. The login is kept in %s.", request->server,
        account ? format(" as %s", account) : "", request->profile,
        login_store_label(&(struct login_entry){.store = made->store}));
    FOR_EACH(other, &made->logins)
        if (account && strings_equal(other->account, account) &&
            strings_equal(other->issuer, made->found.record.issuer) &&
            strcmp(other->profile, request->profile) != 0)
            tell("The profile %s has the same account for %s. For another, switch in your browser "
                 "and run: %s",
                 other->profile, other->server,
                 login_command_line(request->server, request->profile));
}

/*
 * Chooses the layer of the entry to write `bridge` in. That is the last one that has the key, since
 * it decides, or else the one that defines the server.
 */
static const struct entry *layer_for_bridge(const struct entry *entry)
{
    const struct entry *chosen = entry;
    for (; entry; entry = entry->change)
        chosen = node_get(entry->node, "bridge") ? entry : chosen;
    return chosen;
}

static void write_bridge(const struct invocation *invocation, const char *name)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    const struct server *server = result_server(config->result, name);
    const struct entry *layer = server ? layer_for_bridge(server->entry) : NULL;
    const struct node *stated = layer ? node_get(layer->node, "bridge") : NULL;
    if (stated && json_is_true(stated->typed))
        return;
    if (!layer || layer->source->is_project) {
        say("%s", stated ? "Its project says `bridge: false`, so clients do not use this login."
                         : "Clients use this login once they restart.");
        return;
    }
    const char *home = config->result->inputs.profile.config_home;
    const char *rule = config_rule_of_source(config, layer->source);
    struct saved_file *file =
        strcmp(path_parent(layer->source->path), home) == 0 ? config->main : config->own;
    edit_put(file,
             rule ? NAMES("folders", rule, "mcp_servers", name, "bridge")
                  : NAMES("mcp_servers", name, "bridge"),
             json_true());
    config_save(config);
    say("Wrote `bridge: true` in %s, so clients use this login once they restart.",
        config_label(config, file->path));
    say("Other profiles that share this entry no longer use a client's own login either. Each "
        "needs its own: mcpconf login %s --profile NAME",
        path_quoted(name));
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
    const char *name = invocation->arguments.items[0];
    const struct manager *store;
    die_on(store_for_new(config_open(invocation, CONFIG_FOR_HERE), options.store, &store));
    const struct login_target target = login_target_find(invocation);
    struct authorization made = {&target.start.remote.login, &target.caller, .store = store,
                                 .logins = logins_of_home(target.result)};
    const char *failure = target.failure ? target.failure : authorize(invocation, &target, &made);
    log_login(invocation, &target, ACCESS_LOGIN, name, failure);
    if (failure)
        die("cannot log in to \"%s\": %s", name, failure);
    report_login(&made);
    write_bridge(invocation, name);
    return STATUS_OK;
}

static const struct flag login_flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"no-browser", .on = &options.no_browser},
    {"list", .on = &options.list},
    {"json", .on = &options.json},
    {0},
};

const struct command login_command = {
    .name = "login",
    .run = command_login,
    .flags = login_flags,
    .most_arguments = 1,
    .complete = complete_servers,
};

/*
 * The login of the server as it is here. If that has none, all of that name in the profile: they
 * are left from an entry that has been removed, switched off or given another URL.
 */
static login_list logins_to_end(const struct login_target *target, const char *name)
{
    const login_list all = logins_of_home(target->result);
    login_list chosen = {0};
    FOR_EACH(entry, &all) {
        if (strings_equal(entry->id, target->start.remote.login.id))
            return (login_list){entry, 1};
        if (strcmp(entry->server, name) == 0 && strcmp(entry->profile, target->start.profile) == 0)
            *VECTOR_ADD(&chosen) = *entry;
    }
    return chosen;
}

static enum exit_status command_logout(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    const struct login_target target = login_target_find(invocation);
    const login_list entries = logins_to_end(&target, name);
    if (entries.count == 0 && target.failure)
        die("server \"%s\": %s", name, target.failure);
    if (entries.count == 0)
        say("%s has no login in the profile %s.", name, target.start.profile);
    else
        log_login(invocation, &target, ACCESS_LOGOUT, name, NULL);
    enum exit_status status = STATUS_OK;
    FOR_EACH(entry, &entries)
        status = login_end(&target.caller, entry) == STATUS_OK ? status : STATUS_FAILED;
    return status;
}

static const struct flag logout_flags[] = {PROFILE_FLAG, {0}};

const struct command logout_command = {
    .name = "logout",
    .run = command_logout,
    .flags = logout_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
};

/* Returns why there is none, or NULL. */
static const char *print_token(const struct login_request *request, const struct caller *caller)
{
    const struct token_result token = token_get(request, caller, NULL, TOKEN_PATIENCE_SECONDS);
    if (!token.value)
        return token.needs_login ? login_complaint(request, token.failure) : token.failure;
    puts(token.value);
    return NULL;
}

/*
 * This is how the mount gets a token. It reads no config, so it never waits for the mount, and it
 * leaves the log to whoever makes the file.
 */
static enum exit_status print_by_id(const struct invocation *invocation, const char *name)
{
    const struct caller caller = {&invocation->process.environment, .has_terminal = has_terminal()};
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    if (!profile || !login_id_is_valid(options.login_id))
        return complain_of_usage("--login takes the id of a login, and needs --profile");
    const struct login_request request = {logins_folder(caller.environment), options.login_id,
                                          profile, name};
    die_on(print_token(&request, &caller));
    return STATUS_OK;
}

static enum exit_status command_token(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    if (options.login_id)
        return print_by_id(invocation, name);
    const struct login_target target = login_target_find(invocation);
    const char *failure =
        target.failure ? target.failure : print_token(&target.start.remote.login, &target.caller);
    log_login(invocation, &target, ACCESS_TOKEN, name, failure);
    return failure ? complain("server \"%s\": %s", name, failure) : STATUS_OK;
}

static const struct flag token_flags[] = {
    PROFILE_FLAG,
    {"login", .value = &options.login_id, .is_hidden = true},
    {0},
};

const struct command token_command = {
    .name = "token",
    .run = command_token,
    .flags = token_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
    .skips_revival = true,
};
