/*
 * `setup` asks for what a profile's servers lack: first their settings, then secrets, then logins.
 * Each answer is saved at once, and each step resolves anew, so it can be stopped and run again.
 */
#include "cli/check/checking.h"
#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/link/links.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/views/status.h"

static struct {
    bool all;
} options;

/* Where the profile's own file would lose to a folder rule, the answers go into a rule too. */
static const char *rule_for(struct config_edit *config, const struct entry *entry)
{
    const struct profile *profile = config->profile;
    if (!layer_of_rule(entry))
        return NULL;
    return strcmp(profile->chosen_by, "folder-rule") == 0 ? profile->rule
                                                          : config_rule_here(config);
}

/* Writes a server's answers, where `true` keeps a setting. With none, it leaves the server out. */
static void write_review(const struct invocation *invocation, const struct entry *entry,
                         const char *rule, json_t *answers)
{
    const struct arena_mark unlocked = arena_mark();
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    FOR_EACH_JSON(answer, answers)
        if (json_is_string(answer.value))
            setting_put(config, rule, entry, answer.key, json_string_value(answer.value));
    const struct entry_target target = entry_target(config, rule, text_string(entry->name));
    edit_put(target.file, target_path(target, "enabled"), json_boolean(answers));
    config_save(config);
    arena_rewind(unlocked);
}

/* In an argument such as --host=old or TEAM=old, the user may type the new value alone. */
static const char *with_prefix_of(const struct account_setting *setting, const char *answer)
{
    const char *shown = setting_shown(setting);
    const size_t length = strspn(shown, ASCII_WORD "-") + 1;
    return strchr(setting->name, '[') && shown[length - 1] == '=' &&
                   strncmp(shown, answer, length) != 0
               ? format("%.*s%s", (int)length, shown, answer)
               : answer;
}

/* Gives the new value, or "=" to keep the old, "-" to leave the server out, or "" for later. */
static const char *ask_setting(const struct account_setting *setting)
{
    const char *question = format("  %s is %s.", setting->label, setting_shown(setting));
    if (!value_is(setting->value, NODE_STRING) || strcmp(setting->name, "file") == 0)
        return ask_yes(format("%s Keep it? Only `mcpconf edit` can change it.", question)) ? "="
                                                                                           : "";
    if (!value_spells_secret(setting->value))
        return ask_line(format("%s Here: ", question));
    tell("%s", question);
    return text_string(secret_read(setting->label));
}

/*
 * Writing any one setting counts as a review of the server, and would let the others through. So
 * the answers wait in the state folder until there is one for each. A secret is stored at once, and
 * only its reference waits there.
 */
static void review(struct config_edit *config, const struct server *server)
{
    const struct entry *entry = server->entry;
    const struct profile *profile = config->profile;
    const char *rule = rule_for(config, entry);
    const char *key =
        format("%s\n%s\n%s\n%s", profile->folder, rule ? rule : "", entry->label,
               json_line(json_object_get(summary_of(config->result, server).json, "settings")));
    const char *path = state_path(&config->state, "answers", key);
    const struct text saved = io_content(path, LIMIT_INPUT_BYTES);
    json_t *answers = json_loadb(saved.data, saved.size, 0, NULL);
    answers = json_is_object(answers) ? answers : json_object();
    tell("%s was not written for the profile %s. Type each setting's value for %s, or = to keep "
         "it, - to leave %s out, or Enter for later.",
         entry->label, profile->name, profile->name, entry->label);
    FOR_EACH(setting, &server->settings) {
        if (json_object_get(answers, setting->name))
            continue;
        const char *answer = ask_setting(setting);
        if (strcmp(answer, "-") == 0)
            write_review(config->invocation, entry, rule, NULL);
        if (is_one_of(answer, NAMES("", "-")))
            return;
        const bool is_kept = strcmp(answer, "=") == 0;
        if (!is_kept)
            answer = setting_text(config, rule, server, setting->name, setting->label,
                                  with_prefix_of(setting, answer));
        json_object_set(answers, setting->name, is_kept ? json_true() : json_string(answer));
        state_save(&config->state, path, text_of(json_line(answers)));
    }
    write_review(config->invocation, entry, rule, answers);
    io_remove(path);
}

static void review_servers(const struct invocation *invocation, struct table *open)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE);
    for (size_t i = 0; i < config->result->servers.count; i++) {
        const struct server *server = &config->result->servers.items[i];
        if (server->status != SERVER_NEEDS_REVIEW ||
            !open_item_is_to_ask(open, config->result,
                                 format("%s needs review", server->entry->label)))
            continue;
        review(config, server);
        /* The next server's secret must not get a name that this one has just taken. */
        config = config_open(invocation, CONFIG_FOR_HERE);
    }
}

/* A server that lists its tools to anyone needs no login, and `status` should know that too. */
static bool is_public(const struct invocation *invocation, struct result *result, const char *name)
{
    if (value_get(server_named(result, name)->fields, "oauth"))
        return false;
    const examination_list examinations =
        examinations_of(invocation, result, &(string_list){&name, 1}, NULL);
    if (!verdict_is(json_array_get(examine_all(&examinations, NULL, NULL), 0), "ok"))
        return false;
    state_save(result->request->state, public_server_path(result, server_named(result, name)),
               text_of(""));
    return true;
}

static void log_in(const struct invocation *invocation, struct table *open)
{
    struct result *result = query_resolve_readable(invocation);
    /* is_public() may fetch a secret, which gives the result a new list of servers. */
    const server_list servers = result->servers;
    FOR_EACH(server, &servers) {
        const char *name = text_string(server->entry->name);
        if (readiness_of(result, server) != NEEDS_LOGIN || is_public(invocation, result, name) ||
            !open_item_is_to_ask(open, result, format("%s needs a login", name)))
            continue;
        if (ask_yes(
                format("Log in to %s as %s, in the browser?", name, result->inputs.profile.name)) &&
            !command_call(invocation, NAMES("login", "--", name)))
            complain_and_go_on(format("%s has no login yet", name));
    }
}

/* With NULL for the profile, the folder chooses it. */
static void set_up(const struct invocation *invocation, const char *folder, const char *profile,
                   struct table *open)
{
    struct invocation there = *invocation;
    there.process.directory = there.settings.value[SETTING_CWD] = folder;
    there.settings.value[SETTING_PROFILE] = profile;
    review_servers(&there, open);
    secrets_ask_missing(&there, NULL, open);
    log_in(&there, open);
}

static void link_clients(const struct invocation *invocation, const struct result *result,
                         struct table *open)
{
    const struct link_home home = links_open(invocation, result->request->state);
    bool is_current = links_problems(invocation).count == 0;
    /* A file from the dotfiles may be linked, though this machine has no record of it yet. */
    for (const struct client *const *client = clients; *client; client++) {
        const linked_file_list files = client_is_installed(&home, *client)
                                           ? linked_files_of(&home, *client, FILES_TO_LINK)
                                           : (linked_file_list){0};
        FOR_EACH(file, &files)
            is_current &= table_get(&home.recorded, text_of((*file)->saved.path)) != NULL;
    }
    if (!is_current && open_item_is_to_ask(open, result, "not every client is linked") &&
        ask_yes("Give each installed client the servers, as `mcpconf link --user` does?"))
        die_unless(command_call(invocation, NAMES("link", "--user")));
}

/* A profile's own servers are the same in any folder. A rule may add servers and secrets. */
static void set_up_all(const struct invocation *invocation, struct table *open)
{
    const struct config_edit *config = config_open_profile(invocation, "default", 0);
    const struct profile *home = config->profile;
    const string_list profiles = profile_names_with_rules(home);
    FOR_EACH(profile, &profiles)
        set_up(invocation, "/", *profile, open);
    FOR_EACH_MEMBER(rule, node_get(home->main_file.root, "folders")) {
        const char *folder = folder_rule_path(rule->key, config->user_home);
        if (path_is_absolute(folder))
            set_up(invocation, folder, NULL, open);
    }
    link_clients(invocation, config->result, open);
}

static enum exit_status command_setup(const struct invocation *invocation)
{
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    if (options.all && profile)
        die_of_usage("setup takes --all or --profile, but not both");
    struct table open = {0};
    if (options.all)
        set_up_all(invocation, &open);
    else
        set_up(invocation, invocation->process.directory, profile, &open);

    if (!table_first(&open))
        say("Nothing is left to set up.");
    else if (!can_ask())
        die("run `mcpconf setup` in a terminal, or use `mcpconf set`, `enable`, "
            "`secret set` and `login`");
    else if (!options.all)
        command_call(invocation, NAMES("status"));
    return STATUS_OK;
}

static const struct flag flags[] = {PROFILE_FLAG, {"all", .on = &options.all}, {0}};

const struct command setup_command = {
    .name = "setup",
    .run = command_setup,
    .flags = flags,
};
