#include "cli/add/arguments.h"

#include <stdlib.h>

#include "cli/messages.h"
#include "core/base/json.h"

enum { LAST_PORT = 65535 };

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool is_url(const char *word)
{
    const struct text scheme = {word, strspn(word, ASCII_LOWER ASCII_UPPER)};
    return scheme.size > 0 && text_starts_with(text_of(text_end(scheme)), "://");
}

/* Only a flag's full name or lone letter counts, since -stdio is no -s. */
static const struct flag *our_flag(const flag_list *flags, const char *word)
{
    if (text_starts_with(text_of(word), "--"))
        return flag_named(flags, (struct text){word + 2, strcspn(word + 2, "=")});
    FOR_EACH(flag, flags)
        if (is_flag(word) && word[1] == flag->letter && !word[2])
            return flag;
    return NULL;
}

/* The position of the first flag that can only be the command's, or else the count. */
static size_t first_foreign_flag(const flag_list *flags, const string_list *words)
{
    size_t arguments = 0;
    for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];
        const struct flag *flag = our_flag(flags, word);
        const bool follows_command = arguments >= 2;
        if (flag)
            i += flag_takes_value(flag) && !strchr(word, '=');
        else if (is_flag(word) && follows_command)
            return i;
        else if (!is_flag(word))
            arguments += arguments != 1 || !is_url(word);
    }
    return words->count;
}

bool arguments_mark_command(const flag_list *flags, string_list *words)
{
    const size_t first = first_foreign_flag(flags, words);
    string_list marked = {0};
    bool has_ended = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (i > first && !has_ended && our_flag(flags, word)) {
            complain("%.*s could be meant for mcpconf or for the server; put mcpconf's flags "
                     "first, and then -- before the server's command",
                     (int)strcspn(word, "="), word);
            return false;
        }
        if (i == first)
            string_list_add(&marked, "--");
        if (i > first && !has_ended && strcmp(word, "--") == 0)
            has_ended = true;
        else
            string_list_add(&marked, word);
    }
    *words = marked;
    return true;
}

/* Each of these returns what is wrong, or NULL. None quotes a value, which may be a secret. */

static const char *add_pairs(json_t *entry, const char *key, const string_list *pairs,
                             char separator)
{
    FOR_EACH(pair, pairs) {
        struct text value = text_of(*pair);
        const struct text name = text_trim(text_take_until(&value, separator));
        if (!strchr(*pair, separator) || name.size == 0)
            return separator == '=' ? "--env takes NAME=VALUE" : "--header takes 'Name: value'";
        json_put(json_member_or_new(entry, key, json_object), name,
                 json_from_text(separator == ':' ? text_trim(value) : value));
    }
    return NULL;
}

static json_t *oauth_of(json_t *entry)
{
    return json_member_or_new(entry, "oauth", json_object);
}

static const char *add_login(json_t *entry, const struct server_flags *flags)
{
    const char *secret = flags->asks_client_secret ? "<client secret>" : flags->client_secret;
    if (flags->client_id)
        json_object_set(oauth_of(entry), "client_id", json_string(flags->client_id));
    if (secret)
        json_object_set(oauth_of(entry), "client_secret", json_string(secret));
    if (!flags->callback_port)
        return NULL;
    char *end;
    const long port = strtol(flags->callback_port, &end, 10);
    if (*end || port < 1 || port > LAST_PORT)
        return "--callback-port takes a port's number";
    json_object_set(oauth_of(entry), "callback_port", json_integer(port));
    return NULL;
}

static const char *add_bearer(json_t *entry, const char *variable)
{
    if (!variable[0] || variable[strspn(variable, ASCII_WORD)])
        return "--bearer-token-env-var takes the name of a variable, not its value";
    json_object_set(json_member_or_new(entry, "headers", json_object), "Authorization",
                    json_string(format("Bearer ${%s}", variable)));
    return NULL;
}

static const char *add_remote(json_t *entry, const struct server_flags *flags, const char *url)
{
    if (flags->env.count > 0)
        return "--env is for a local server; a remote one takes --header 'Name: value'";
    if (!strstr(url, "://") && !strpbrk(url, "$<{"))
        return "a remote server's URL starts with https:// or http://";
    json_object_set(entry, "url", json_string(url));
    if (flags->transport)
        json_object_set(entry, "type", json_string(flags->transport));
    const char *problem = add_pairs(entry, "headers", &flags->headers, ':');
    if (!problem && flags->bearer_variable)
        problem = add_bearer(entry, flags->bearer_variable);
    return problem ? problem : add_login(entry, flags);
}

static const char *add_local(json_t *entry, const struct server_flags *flags, string_list command)
{
    if (flags->headers.count > 0 || flags->bearer_variable || flags->client_id ||
        flags->client_secret || flags->asks_client_secret || flags->callback_port)
        return "headers and logins are for a remote server; a local one takes --env NAME=VALUE";
    json_object_set(entry, "command", json_string(command.items[0]));
    for (size_t i = 1; i < command.count; i++)
        json_array_append(json_member_or_new(entry, "args", json_array),
                          json_string(command.items[i]));
    return add_pairs(entry, "env", &flags->env, '=');
}

static const char *add_target(json_t *entry, const struct server_flags *flags, string_list target)
{
    const char *transport = flags->transport;
    if (transport && !is_one_of(transport, NAMES("stdio", "http", "streamable-http", "sse", "ws")))
        return "--transport takes stdio, http or sse";
    if (target.count == 0 && !flags->url)
        return "add takes a command or a URL after the name";
    const bool says_local = transport && strcmp(transport, "stdio") == 0;
    if (!flags->url && !is_url(target.items[0]) && (!transport || says_local))
        return add_local(entry, flags, target);
    if (says_local || target.count > (flags->url ? 0 : 1))
        return "a server has a command or a URL, not both; give each header its own --header";
    return add_remote(entry, flags, flags->url ? flags->url : target.items[0]);
}

static void add_tools(json_t *entry, const char *key, const string_list *lists)
{
    FOR_EACH(list, lists)
        for (struct text rest = text_of(*list); rest.size > 0;)
            json_array_append(json_member_or_new(entry, key, json_array),
                              json_from_text(text_trim(text_take_until(&rest, ','))));
}

static const char *add_settings(json_t *entry, const struct server_flags *flags)
{
    add_tools(entry, "includeTools", &flags->include_tools);
    add_tools(entry, "excludeTools", &flags->exclude_tools);
    if (flags->description)
        json_object_set(entry, "description", json_string(flags->description));
    if (flags->is_trusted)
        json_object_set(entry, "clients", json_pack("{s{sb}}", "gemini", "trust", true));
    if (!flags->timeout)
        return NULL;
    const double milliseconds = strtod(flags->timeout, NULL);
    if (flags->timeout[strspn(flags->timeout, ASCII_DIGITS)] || milliseconds < 1000)
        return "--timeout takes milliseconds, from 1000 up";
    json_object_set(entry, "tool_timeout_sec", json_real(milliseconds / 1000));
    return NULL;
}

json_t *arguments_entry(const struct server_flags *flags, string_list target)
{
    json_t *entry = json_object();
    const char *problem = add_target(entry, flags, target);
    if (!problem)
        problem = add_settings(entry, flags);
    if (problem)
        complain("%s", problem);
    return problem ? NULL : entry;
}
