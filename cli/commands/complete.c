/*
 * For the shells' completions. Takes the words after "mcpconf", the last being the one at the
 * cursor, and prints what that could become. Fails where the shell should offer files instead.
 */
#include <stdio.h>
#include <string.h>

#include "cli/commands/table.h"
#include "cli/edit/names.h"
#include "cli/places.h"
#include "core/base/path.h"
#include "core/config/profile.h"
#include "core/output/views.h"
#include "core/state/sessions.h"
#include "core/system/io.h"

static string_list session_ids(const struct invocation *invocation)
{
    string_list ids = {0};
    struct state state;
    if (state_open(state_folder(invocation), &state) == 0)
        sessions_list(&state, &ids);
    return ids;
}

static string_list known_profiles(const struct invocation *invocation)
{
    const struct request request = {.process = invocation->process};
    return profile_names(
        profile_choose(&request, NULL, &(struct files){0}, &(struct findings){0}).config_home);
}

static const struct command *command_among(const string_list *words)
{
    const struct command *command = words->count > 0 ? command_named(words->items[0]) : NULL;
    if (!command && words->count > 1)
        command = command_named(format("%s %s", words->items[0], words->items[1]));
    return command;
}

static string_list values_of_flag(const struct invocation *invocation, const char *flag)
{
    if (strcmp(flag, "--profile") == 0)
        return known_profiles(invocation);
    if (strcmp(flag, "--client") == 0)
        return view_client_names();
    return strcmp(flag, "--store") == 0 ? string_list_of(NAMES("env", "keyring", "pass"))
                                        : session_ids(invocation);
}

static string_list names_here(const struct invocation *invocation, bool of_secrets)
{
    struct state state = {state_folder(invocation)};
    const struct request request = {.state = &state, .process = invocation->process};
    const struct result *result = resolve_request(&request, &(struct files){0});
    if (!of_secrets)
        return server_names(result);
    struct table used = {json_copy(result->inputs.secrets.object)};
    FOR_EACH(server, &result->servers)
        FOR_EACH(use, &server->uses)
            if (origin_is_secret(use->origin) || use->origin == ORIGIN_UNSET)
                table_put(&used, text_of(use->name), use);
    string_list names = {0};
    for (void *at = table_first(&used); at; at = table_next(&used, at))
        string_list_add(&names, text_string(table_key(at)));
    return names;
}

static bool find_arguments(const struct invocation *invocation, const struct command *command,
                           const char *previous, string_list *candidates)
{
    if (text_starts_with(text_of(command->synopsis), "ID") ||
        strcmp(command->synopsis, "[ID]") == 0)
        *candidates = session_ids(invocation);
    else if (is_one_of(command->name, NAMES("rm", "enable", "disable", "exec", "check")))
        *candidates = names_here(invocation, false);
    else if (text_is(command_group(command), "secret"))
        *candidates = names_here(invocation, true);
    else if (strcmp(previous, "use") == 0)
        *candidates = known_profiles(invocation);
    else if (strcmp(command->name, "link") == 0 && !is_one_of(previous, NAMES("cursor", "vscode")))
        *candidates = string_list_of(NAMES("cursor", "vscode"));
    else
        return false;
    return true;
}

static bool find_candidates(const struct invocation *invocation, const string_list *before,
                            const char *typed, string_list *candidates)
{
    const struct command *command = command_among(before);
    const char *previous = before->count > 0 ? before->items[before->count - 1] : NULL;
    if (!command || !previous) {
        *candidates = command_names(previous);
        return true;
    }
    FOR_EACH(word, before)
        if (strcmp(*word, "--") == 0)
            return false;

    if (typed[0] == '-')
        *candidates = options_names(command->flags | FLAG_HELP);
    else if (is_one_of(previous, NAMES("--profile", "--client", "--session", "--store")))
        *candidates = values_of_flag(invocation, previous);
    else
        return !is_one_of(previous, NAMES("--cwd", "--override", "--source", "--env-file")) &&
               find_arguments(invocation, command, previous, candidates);
    return true;
}

enum exit_status command_hook_complete(const struct invocation *invocation)
{
    string_list before = invocation->arguments;
    const char *typed = before.items[--before.count];
    string_list candidates = {0};
    if (!find_candidates(invocation, &before, typed, &candidates))
        return STATUS_FAILED;
    FOR_EACH(candidate, &candidates)
        if (text_starts_with(text_of(*candidate), typed) &&
            strcmp(printable(*candidate), *candidate) == 0)
            puts(*candidate);
    return STATUS_OK;
}
