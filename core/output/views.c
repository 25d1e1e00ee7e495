#include "core/output/views.h"

#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/output/explain_json.h"
#include "core/output/explain_text.h"
#include "core/output/launch_files.h"

enum { MOST_EXPLAINED_SERVERS = 10000 };

static json_t *config_of(const struct result *result)
{
    json_t *servers = json_object();
    FOR_EACH(resolved, &result->servers)
        if (resolved->status == SERVER_SERVED)
            json_put(servers, resolved->server->name, resolved->config);
    return json_pack("{so}", "mcpServers", servers);
}

static int generate_config(struct result *result, struct text *content)
{
    return json_print(config_of(result), 0, content);
}

static int generate_redacted(struct result *result, struct text *content)
{
    result_mask_configs(result);
    return generate_config(result, content);
}

json_t *view_explanation(struct result *result)
{
    if (!findings_have_error(&result->findings) && !json_fits(config_of(result)))
        result_report_too_large(result, (struct position){0});
    if (findings_have_error(&result->findings))
        result->servers.count = 0;
    if (result->servers.count > MOST_EXPLAINED_SERVERS) {
        result->unlisted += result->servers.count - MOST_EXPLAINED_SERVERS;
        result->servers.count = MOST_EXPLAINED_SERVERS;
    }
    for (const struct client *const *client = clients; *client; client++)
        client_translate(*client, result);
    return explain_json(result);
}

static int generate_explain_text(struct result *result, struct text *content)
{
    *content = explain_text(view_explanation(result), WITHOUT_COLOUR);
    return content->size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

static int generate_explain_json(struct result *result, struct text *content)
{
    /* ASCII, so that `cat` cannot send a C1 control to the terminal. */
    return json_print(view_explanation(result), JSON_ENSURE_ASCII, content);
}

const struct view views[] = {
    {"mcp.json", IN_SESSION, .generate = generate_config},
    {"redacted.json", IN_SESSION, .generate = generate_redacted},
    {"explain.txt", IN_SESSION, .generate = generate_explain_text, .explains = true},
    {"explain.json", IN_SESSION, .generate = generate_explain_json, .explains = true},
    {"claude.json", IN_CLIENTS, .client = &claude_client},
    {"codex.toml", IN_CLIENTS, .client = &codex_client},
    {"gemini.json", IN_CLIENTS, .client = &gemini_client},
    {"opencode.json", IN_CLIENTS, .client = &opencode_client},
    {"vscode.json", IN_CLIENTS, .client = &vscode_client},
    {"claude-settings.json", IN_LAUNCH, .generate = launch_claude_settings},
    {"codex-profile.toml", IN_LAUNCH, .generate = launch_codex_profile},
    {"gemini-extension.json", IN_LAUNCH, .generate = launch_gemini_extension},
    {"opencode.json", IN_LAUNCH, .client = &opencode_client},
    {"mcporter.json", IN_LAUNCH, .generate = launch_mcporter_config},
};

const struct view *view_named(enum view_folder folder, const char *name)
{
    for (const struct view *view = views; view < views + VIEW_COUNT; view++)
        if (view->folder == folder && strcmp(view->name, name) == 0)
            return view;
    return NULL;
}

const struct view *view_for_client(const char *client)
{
    for (const struct view *view = views; view < views + VIEW_COUNT; view++)
        if (view->client && strcmp(view->client->name, client) == 0)
            return view;
    return NULL;
}

const char *view_path(const struct view *view)
{
    return view->folder == IN_CLIENTS ? path_join("clients", view->name) : view->name;
}

int view_generate(const struct view *view, struct result *result, struct text *content)
{
    if (!view->explains && findings_have_error(&result->findings))
        return -EIO;
    const int error =
        view->client ? client_print(view->client, client_translate(view->client, result), content)
                     : view->generate(result, content);
    if (error == -EFBIG)
        result_report_too_large(result, (struct position){0});
    return error < 0 ? -EIO : 0;
}

string_list view_client_names(void)
{
    string_list names = {0};
    for (const struct view *view = views; view < views + VIEW_COUNT; view++)
        if (view->folder == IN_CLIENTS)
            string_list_add(&names, view->client->name);
    return names;
}
