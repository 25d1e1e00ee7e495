#include "core/oauth/token.h"
#include "cli/commands/command_table.h"
#include "cli/logins.h"

static struct {
    const char *login_id;
} options;

/* Returns why there is none, or NULL. */
static const char *print_token(const struct login_request *request, const struct caller *caller)
{
    const struct token_result token =
        token_get(request, caller, (struct token_wish){.patience_seconds = TOKEN_PATIENCE_SECONDS});
    if (!token.value)
        return token_complaint(request, &token);
    puts(token.value);
    return NULL;
}

/* This is how the mount gets a token. It reads no config, so it never waits for the mount, and it
 * leaves the log to whoever makes the file. */
static enum exit_status print_by_id(const struct invocation *invocation, const char *name)
{
    const struct caller caller = {&invocation->process.environment, .has_terminal = has_terminal()};
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    if (!profile || !login_id_is_valid(options.login_id))
        return complain_of_usage("--login takes the id of a login, and needs --profile");
    const struct login_request request = {logins_folder(caller.environment), options.login_id,
                                          profile, name};
    const char *failure = print_token(&request, &caller);
    return failure ? complain("%s", failure) : STATUS_OK;
}

static enum exit_status command_token(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    if (options.login_id)
        return print_by_id(invocation, name);
    struct result *result = query_resolve_readable(invocation);
    if (!result)
        return STATUS_FAILED;
    struct login_target target;
    const char *failure = login_target_find(invocation, result, name, &target);
    if (!failure)
        failure = print_token(&target.start.remote.login, &target.caller);
    log_login(invocation, result, failure ? ACCESS_REFUSED : ACCESS_TOKEN, name);
    return failure ? complain("server \"%s\": %s", name, failure) : STATUS_OK;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"login", .value = &options.login_id, .is_hidden = true},
    {0},
};

const struct command token_command = {
    .name = "token",
    .synopsis = "SERVER [--profile NAME]",
    .summary = "print a valid access token of a login",
    .run = command_token,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
    .skips_revival = true,
};
