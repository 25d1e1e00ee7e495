/*
 * For the shells' completions. Takes the words after "mcpconf", the last being the one at the
 * cursor, and prints what that could become. Fails where the shell should offer files instead.
 */
#include <stdio.h>
#include <string.h>

#include "cli/commands/command_table.h"
#include "cli/places.h"
#include "cli/query.h"
#include "core/clients/known_clients.h"
#include "core/config/profile.h"
#include "core/state/sessions.h"

bool complete_sessions(const struct invocation *invocation, string_list *candidates)
{
    struct state state;
    if (state_open(state_folder(invocation), &state) == 0)
        sessions_list(&state, candidates);
    return true;
}

bool complete_any_client(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = client_names();
    return true;
}

bool complete_profiles(const struct invocation *invocation, string_list *candidates)
{
    const struct request request = {.process = invocation->process};
    const struct profile profile =
        profile_choose(&request, NULL, &(struct files){0}, &(struct findings){0});
    *candidates = profile_names_with_rules(&profile);
    return true;
}

static const struct result *resolve_here(const struct invocation *invocation)
{
    const struct state state = {state_folder(invocation)};
    const struct request request = {.state = arena_copy(&state, sizeof state),
                                    .process = invocation->process};
    return resolve_request(arena_copy(&request, sizeof request), arena_alloc(sizeof(struct files)));
}

bool complete_servers(const struct invocation *invocation, string_list *candidates)
{
    *candidates = server_names(resolve_here(invocation));
    return true;
}

bool complete_secrets(const struct invocation *invocation, string_list *candidates)
{
    const struct result *result = resolve_here(invocation);
    struct table used = {json_copy(result->inputs.secrets.object)};
    FOR_EACH(server, &result->servers)
        FOR_EACH(use, &server->uses)
            if (origin_is_secret(use->origin) || use->origin == ORIGIN_UNSET)
                table_put(&used, text_of(use->name), use);
    for (void *at = table_first(&used); at; at = table_next(&used, at))
        string_list_add(candidates, text_string(table_key(at)));
    return true;
}

/* Takes the command's name off the words. Returns NULL if they name none yet. */
static const struct command *take_command(string_list *words)
{
    for (size_t length = 1; length <= 2 && length <= words->count; length++) {
        const struct command *command =
            command_named(join(&(string_list){words->items, length}, " "));
        if (command) {
            *words = (string_list){words->items + length, words->count - length};
            return command;
        }
    }
    return NULL;
}

static bool find_candidates(struct invocation *line, const char *typed, string_list *candidates)
{
    string_list *words = &line->arguments;
    const char *previous = words->count > 0 ? words->items[words->count - 1] : NULL;
    const struct command *command = take_command(words);
    if (!command) {
        *candidates = command_names(previous);
        return true;
    }
    FOR_EACH(word, words)
        if (strcmp(*word, "--") == 0)
            return false;

    const flag_list flags = command_flags(command, &(bool){false});
    if (typed[0] == '-') {
        *candidates = flag_names(&flags);
        return true;
    }
    struct text name = text_of(previous);
    const struct flag *flag = text_skip(&name, "--") ? flag_named(&flags, name) : NULL;
    if (flag && flag->choices) {
        *candidates = string_list_of(flag->choices);
        return true;
    }
    completer *complete = flag && flag_takes_value(flag) ? flag->complete : command->complete;
    return complete && complete(line, candidates);
}

static enum exit_status command_hook_complete(const struct invocation *invocation)
{
    struct invocation line = *invocation;
    const char *typed = line.arguments.items[--line.arguments.count];
    string_list candidates = {0};
    if (!find_candidates(&line, typed, &candidates))
        return STATUS_FAILED;
    FOR_EACH(candidate, &candidates)
        if (text_starts_with(text_of(*candidate), typed) &&
            strcmp(printable(*candidate), *candidate) == 0)
            puts(*candidate);
    return STATUS_OK;
}

const struct command hook_complete_command = {
    .name = "hook complete",
    .is_hidden = true,
    .run = command_hook_complete,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .skips_revival = true,
};
