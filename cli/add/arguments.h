/* The command line of `add`, which takes the words of `claude`, `codex` and `gemini mcp add`. */
#pragma once

#include "cli/options.h"

/* The flags that describe the server. */
struct server_flags {
    const char *url, *transport, *bearer_variable;
    string_list env, headers;
    const char *client_id, *client_secret, *callback_port;
    bool asks_client_secret;
    const char *timeout, *description;
    string_list include_tools, exclude_tools;
    bool is_trusted;
};

/*
 * Lets the server's command have flags of its own with no -- before it, by putting one there.
 * words[0] is our command's name. False, after a message, if a flag could be meant for either.
 */
bool arguments_mark_command(const flag_list *flags, string_list *words);

/* `target` is the command or the URL. Returns an entry of mcp.json, or NULL after a message. */
json_t *arguments_entry(const struct server_flags *flags, string_list target);
