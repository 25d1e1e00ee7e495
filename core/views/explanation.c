#include "core/views/explanation.h"

#include "core/base/url.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"
#include "core/clients/route.h"
#include "core/views/status.h"

/* Adds text as it is written. References are shown, and their defaults are judged like any text. */
static void add_written(struct marked_text *marked, unsigned syntax, struct text text,
                        struct text default_of)
{
    struct token token;
    for (const char *start = text.data; text.size > 0; start = text.data) {
        if (reference_scan(&text, syntax, &token) < 0) {
            marked_text_add(marked, text, EXPOSURE_HIDDEN);
            return;
        }
        if (token.kind == TOKEN_TEXT) {
            marked_text_add(marked, text_between(start, text.data),
                            exposure_in_default_of(default_of));
        } else if (token.has_default) {
            marked_text_add(marked, text_between(start, token.default_text.data), EXPOSURE_SHOWN);
            add_written(marked, syntax, token.default_text, token.name);
            marked_text_add(marked, text_of("}"), EXPOSURE_SHOWN);
        } else {
            marked_text_add(marked, token.written, EXPOSURE_SHOWN);
        }
    }
}

struct text written_masked(const struct entry *entry, struct text text, const struct place *place)
{
    struct marked_text marked = {0};
    add_written(&marked, entry->dialect->syntax, text, text_of(""));
    return literals_mask(&marked, place);
}

/* mcp-remote is a local command that passes its arguments on to a URL among them. */
static const struct node *bridged_url(const struct node *entry)
{
    bool is_bridge = text_contains(node_text(node_get(entry, "command")), "mcp-remote");
    FOR_EACH_MEMBER(arg, node_get(entry, "args")) {
        if (is_bridge && !text_starts_with(arg->value->text, "-"))
            return arg->value;
        is_bridge |= text_contains(arg->value->text, "mcp-remote");
    }
    return NULL;
}

/* A reference may hold any of a URL's punctuation, so its inside is overwritten for splitting. */
static struct text with_references_blanked(struct text url)
{
    char *blanked = arena_copy(url.data, url.size);
    for (size_t i = 0, depth = 0; i < url.size; i++) {
        depth += url.data[i] == '{' && (depth > 0 || (i > 0 && url.data[i - 1] == '$'));
        if (depth > 0)
            blanked[i] = '_';
        depth -= url.data[i] == '}' && depth > 0;
    }
    return (struct text){blanked, url.size};
}

const char *written_host(const struct entry *entry)
{
    const struct node *url = node_get(entry->node, "url");
    url = url ? url : bridged_url(entry->node);
    if (!url)
        return NULL;
    const struct text masked = written_masked(entry, url->text, NULL);
    struct text blanked = with_references_blanked(masked);
    /* Node.js ends a host at a backslash. */
    blanked.size = text_span_until(blanked, "\\");
    const struct url parts = url_split(blanked);
    return text_label(text_between(masked.data + (parts.host.data - blanked.data),
                                   masked.data + (text_end(parts.authority) - blanked.data)));
}

static bool mentions_clients(const struct entry *entry)
{
    for (; entry; entry = entry->change)
        if (node_get(entry->node, "only") || node_get(entry->node, "clients"))
            return true;
    return false;
}

json_t *recipients_of(const struct entry *entry)
{
    if (!mentions_clients(entry))
        return json_null();
    json_t *names = json_object();
    bool is_renamed = false;
    for (const struct client *const *client = clients; *client; client++) {
        const struct text name = audience_of(entry, *client).name;
        if (!client_gets(*client, entry))
            continue;
        is_renamed |= name.size > 0 && !text_equals(name, entry->name);
        json_object_set(names, (*client)->name, json_from_text(name.size > 0 ? name : entry->name));
    }
    return is_renamed || json_object_size(names) < CLIENT_COUNT ? names : json_null();
}

const char *recipients_label(const struct entry *entry)
{
    const json_t *recipients = recipients_of(entry);
    if (!json_is_object(recipients))
        return "all";
    const bool most_get_it = json_object_size(recipients) > CLIENT_COUNT / 2;
    string_list named = {0}, left_out = {0};
    for (const struct client *const *client = clients; *client; client++) {
        const char *there = json_member_string(recipients, (*client)->name);
        if (!there)
            string_list_add(&left_out, (*client)->name);
        else if (!text_is(entry->name, there))
            string_list_add(&named, format("%s (as %s)", (*client)->name, there));
        else if (!most_get_it)
            string_list_add(&named, (*client)->name);
    }
    if (!most_get_it)
        return named.count > 0 ? join(&named, ", ") : "none";
    return format("all%s%s%s%s", left_out.count > 0 ? " but " : "", join(&left_out, ", "),
                  named.count > 0 ? "; " : "", join(&named, ", "));
}

/* What the two forms of the explanation share. */

/* Later servers get no state, so that the largest config's explanation still fits in memory. */
enum { MOST_STATES = 1000 };

/* A name for explain.json, and a phrase for explain.txt. */
struct wording {
    const char *name, *phrase;
};

static const struct wording workspace_steps[] = {
    [WORKSPACE_FROM_CWD] = {"cwd", "step 1 of 4: the recorded cwd"},
    [WORKSPACE_FROM_OVERRIDE] = {"override", "step 2 of 4: the override"},
    [WORKSPACE_FROM_TERMINAL_CWD] = {"TERMINAL_CWD", "step 3 of 4: TERMINAL_CWD"},
    [WORKSPACE_FROM_PROCESS] = {"process", "step 4 of 4: the process's directory"},
};

static const struct wording origins[ORIGIN_COUNT] = {
    [ORIGIN_UNSET] = {"unset", "not set"},
    [ORIGIN_DEFAULT] = {"default", "its default"},
    [ORIGIN_HOME] = {"home", "the user's home"},
    [ORIGIN_WORKSPACE] = {"workspace", "the workspace"},
    [ORIGIN_SOURCE] = {"source", "the source's folder"},
    [ORIGIN_SEPARATOR] = {"separator", "built in"},
    [ORIGIN_SESSION] = {"session", "the session's id"},
    [ORIGIN_FILE] = {"file", ""},
    [ORIGIN_ENVIRONMENT] = {"environment", "the environment"},
    [ORIGIN_MANAGER] = {"manager", "the manager named in "},
    [ORIGIN_UNFETCHED] = {"manager", "the manager named in "},
    [ORIGIN_NOT_UTF8] = {"not-utf8", "not UTF-8"},
    [ORIGIN_EDITOR] = {"editor", "only an editor"},
};

static const struct wording logins[] = {
    [LOGIN_MISSING] = {"missing", "not logged in"},
    [LOGIN_PRESENT] = {"present", "logged in"},
    [LOGIN_AUTOMATIC] = {"automatic", "logs in by itself, with its client's credentials"},
    [LOGIN_UNKNOWN] = {"unknown", "may be logged in, but its URL has not been fetched"},
    [LOGIN_FORBIDDEN] = {"forbidden", "gets no login, as a project's keys could send it elsewhere"},
};

static const struct wording bridge_reasons[] = {
    [ROUTE_ASKED] = {"asked", "it has bridge: true"},
    [ROUTE_LOGIN] = {"login", "the bridge holds its login"},
    [ROUTE_FOLDER] = {"folder", "their own logins would be the same in every folder"},
    [ROUTE_VARIES] = {"varies", "it has a reference that is not set"},
    [ROUTE_SECRET] = {"secret", "their files would hold a secret"},
    [ROUTE_TRANSPORT] = {"transport", "they cannot speak its transport"},
    [ROUTE_FILTER] = {"filter", "they cannot express its tool filter"},
};

static const char *const level_names[] = {"error", "warning", "note"};

/*
 * The names whose values reach the remote host. A local proxy such as mcp-remote passes on its
 * arguments and its environment. A client sends all but those.
 */
static string_list names_sent(const struct server *server)
{
    string_list names = {0};
    FOR_EACH(use, &server->uses) {
        const bool is_local = starts_with(use->field, "env") || starts_with(use->field, "args[") ||
                              is_one_of(use->field, NAMES("command", "cwd"));
        if (origin_is_secret(use->origin) && (!is_local || server->transport == TRANSPORT_STDIO))
            string_list_add(&names, use->name);
    }
    return string_list_unique(&names);
}

static bool is_served_remotely(const struct server *server)
{
    return server->status == SERVER_SERVED && server->transport != TRANSPORT_STDIO;
}

/* Why the client's launch file bridges the server, or NULL if it does not. */
static const struct wording *bridge_reason(const struct client *client, const struct server *server)
{
    if (!client->format.file_name || !client_gets(client, server->entry))
        return NULL;
    const enum route route = route_of(client, server, IN_LAUNCH_FILE);
    return route_is_bridge(route) ? &bridge_reasons[route] : NULL;
}

/* The explanation for programs. */

static json_t *number_or_null(unsigned number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *describe_finding(const struct finding *finding)
{
    return json_pack(
        "{ss ss so so so so so so so}", "level", level_names[finding_level(finding->kind)], "code",
        finding_code(finding->kind), "file", json_from_label(finding->at.file), "line",
        number_or_null(finding->at.line), "column", number_or_null(finding->at.column), "server",
        json_from_label(finding->server), "client", json_from_label(finding->client), "message",
        json_from_label(finding->message), "cure", json_from_label(finding->cure));
}

static json_t *describe_file(const struct file_use *file)
{
    return json_pack("{ss so sb so}", "role", file->role, "path", json_from_label(file->path),
                     "used", !file->unused_because, "reason",
                     json_from_label(file->unused_because));
}

static json_t *describe_use(const struct use *use)
{
    return json_pack("{so so so si ss so so}", "written", json_from_label(use->written), "name",
                     json_from_label(use->name), "field", json_from_label(use->field), "line",
                     (int)use->line, "origin", origins[use->origin].name, "origin_file",
                     json_from_label(use->defined_at.file), "origin_line",
                     number_or_null(use->defined_at.line));
}

static json_t *describe_server(const struct server *server)
{
    const struct entry *entry = server->entry;
    const char *host = server->fields ? written_host(entry) : NULL;
    const string_list sent = host ? names_sent(server) : (string_list){0};
    json_t *references = json_array();
    FOR_EACH(use, &server->uses)
        json_array_append(references, describe_use(use));
    json_t *bridged = is_served_remotely(server) ? json_array() : NULL;
    for (const struct client *const *client = clients; bridged && *client; client++) {
        const struct wording *why = bridge_reason(*client, server);
        if (why)
            json_array_append(bridged,
                              json_pack("{ss ss}", "client", (*client)->name, "reason", why->name));
    }
    return json_pack("{so ss so si so so so so ss? so? so}", "name", json_from_text(entry->name),
                     "status", server_status_name(server->status), "file",
                     json_from_label(entry->at.file), "line", (int)entry->at.line, "references",
                     references, "env_file", json_from_label(server->env_file), "host",
                     json_from_label(host), "sends", json_from_strings(&sent), "login",
                     logins[server->login].name, "bridged", bridged, "clients",
                     recipients_of(entry));
}

json_t *explain_json(const struct result *result)
{
    enum { VERSION = 1 };
    const struct inputs *inputs = &result->inputs;
    const struct profile *profile = &inputs->profile;
    json_t *findings = json_array(), *files = json_array(), *servers = json_array();
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &result->findings.listed[level])
            json_array_append(findings, describe_finding(finding));
    FOR_EACH(file, &inputs->files)
        json_array_append(files, describe_file(file));
    FOR_EACH(server, &result->servers) {
        json_t *described = describe_server(server);
        if (json_array_size(servers) < MOST_STATES)
            json_object_update(described, summary_of(result, server).json);
        json_array_append(servers, described);
    }
    json_t *workspace = json_pack("{so ss}", "path", json_from_label(inputs->workspace.path),
                                  "step", workspace_steps[inputs->workspace.step].name);
    json_t *chosen = json_pack(
        "{so so so so so}", "name", json_from_label(profile->name), "rule",
        json_from_label(profile->rule), "chosen_by", json_from_label(profile->chosen_by), "folder",
        json_from_label(profile->folder), "home", json_from_label(profile->config_home));
    return json_pack("{si sb sb so so so so so so sI}", "version", VERSION, "readable",
                     !findings_have_error(&result->findings), "passes_strict",
                     !result->findings.fails_strict, "findings", findings, "session",
                     json_from_label(result->request->session_id), "workspace", workspace,
                     "profile", chosen, "files", files, "servers", servers, "unlisted",
                     (json_int_t)result->findings.unlisted + (json_int_t)result->unlisted);
}

/* The explanation for people. */

enum style { PLAIN, BOLD, DIM, RED, YELLOW, CYAN };

struct page {
    struct buffer text;
    enum colouring colouring;
};

/* All text comes through here, so that none from a config can bring a control character. */
static void add(struct page *page, enum style style, const char *text)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [RED] = "1;31", [YELLOW] = "1;33", [CYAN] = "36"};
    if (style != PLAIN && page->colouring == WITH_COLOUR)
        buffer_format(&page->text, "\033[%sm%s\033[0m", codes[style], printable(text));
    else
        buffer_add_string(&page->text, printable(text));
}

static void add_line(struct page *page, enum style style, const char *text)
{
    add(page, style, text);
    buffer_add_char(&page->text, '\n');
}

#define add_plain(page, ...) add_line(page, PLAIN, format(__VA_ARGS__))

static void add_heading(struct page *page, const char *heading)
{
    add_line(page, PLAIN, "");
    add_line(page, BOLD, heading);
}

/* `client_names` is NULL unless the finding is a note about some clients. */
static void add_finding(struct page *page, const struct finding *finding, const char *client_names)
{
    const enum level level = finding_level(finding->kind);
    add(page, level == LEVEL_ERROR ? RED : client_names ? CYAN : YELLOW, level_names[level]);
    add_plain(page, ": %s%s%s%s",
              finding->at.file ? format("%s: ", position_label(finding->at)) : "",
              finding->server ? format("server \"%s\": ", finding->server) : "",
              client_names ? format("for %s, ", client_names) : "", finding->message);
    add_plain(page, "  fix: %s", finding->cure);
}

struct text explain_problems(const struct findings *findings, const char *client,
                             enum colouring colouring)
{
    struct page page = {.colouring = colouring};
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &findings->listed[level])
            if (!finding->client || strings_equal(finding->client, client))
                add_finding(&page, finding, finding->client);
    return buffer_text(&page.text);
}

/* Why the profile was chosen, with a final comma. It is empty where that goes without saying. */
static const char *profile_source(const struct profile *profile)
{
    if (profile->rule)
        return format("from the rule for %s, ", profile->rule);
    if (strcmp(profile->chosen_by, "outer-session") == 0)
        return "from the outer session, ";
    return is_one_of(profile->chosen_by, NAMES("setting", "default"))
               ? ""
               : format("from %s, ", profile->chosen_by);
}

static void add_inputs(struct page *page, const struct result *result)
{
    const struct inputs *inputs = &result->inputs;
    const struct profile *profile = &inputs->profile;
    add_heading(page, "Inputs");
    if (result->request->session_id)
        add_plain(page, "  session    %s", result->request->session_id);
    add_plain(page, "  workspace  %s (%s)", inputs->workspace.path,
              workspace_steps[inputs->workspace.step].phrase);
    if (profile->name)
        add_plain(page, "  profile    %s (%sin %s)", profile->name, profile_source(profile),
                  profile->folder ? profile->folder : profile->config_home);
    FOR_EACH(file, &inputs->files) {
        const char *reason = file->unused_because;
        add(page, PLAIN, format("  %-9s  %s", file->role, file->path));
        add_line(page, reason ? DIM : PLAIN, reason ? format(" (not used: %s)", reason) : "");
    }
}

/* A rare long cell does not count, and juts out. */
static int widened(int width, const char *cell)
{
    enum { WIDEST_COLUMN = 36 };
    const int needed = (int)strlen(cell);
    return needed > width && needed <= WIDEST_COLUMN ? needed : width;
}

static void add_references(struct page *page, const struct server *server)
{
    int field_width = 0, written_width = 0;
    FOR_EACH(use, &server->uses) {
        field_width = widened(field_width, use->field);
        written_width = widened(written_width, use->written);
    }
    FOR_EACH(use, &server->uses) {
        const bool is_trouble = !origin_has_value(use->origin) && use->origin != ORIGIN_DEFAULT;
        const bool has_place = use->defined_at.file && origin_is_secret(use->origin);
        add(page, PLAIN,
            format("    %-*s  %-*s  <- ", field_width, use->field, written_width, use->written));
        add(page, is_trouble ? YELLOW : PLAIN, origins[use->origin].phrase);
        add_line(page, PLAIN, has_place ? position_label(use->defined_at) : "");
    }
}

static void add_server(struct page *page, const struct result *result, const struct server *server)
{
    const bool is_served = server->status == SERVER_SERVED;
    add(page, is_served ? BOLD : DIM, format("  %s", server->entry->label));
    add_plain(page, " (%s)%s", position_label(server->entry->at),
              is_served ? "" : format(" is left out: %s", server_status_name(server->status)));
    if (server - result->servers.items < MOST_STATES) {
        const struct server_summary summary = summary_of(result, server);
        if (summary.phrases.count > 0)
            add_plain(page, "    %s: %s", summary.state, join(&summary.phrases, ", "));
        else if (is_served && strcmp(summary.state, "ready") != 0)
            add_plain(page, "    %s", summary.state);
    }
    add_references(page, server);
    if (server->env_file)
        add_plain(page, "    env is merged over %s", server->env_file);
    const char *host = is_served ? written_host(server->entry) : NULL;
    const string_list sent = names_sent(server);
    if (host)
        add_plain(page, "    sends %s to %s", sent.count ? join(&sent, ", ") : "no variable", host);
}

/* Most notes hold for several clients; each is given once, with all their names. */
static void add_client_notes(struct page *page, const struct findings *findings)
{
    struct group {
        const struct finding *note;
        string_list clients;
    };
    struct table groups = {0};
    FOR_EACH(note, &findings->listed[LEVEL_NOTE]) {
        if (!note->client)
            continue;
        const struct text key = text_of(format("%s\n%s", note->server, note->message));
        struct group *group = table_slot(&groups, key, sizeof *group);
        group->note = group->note ? group->note : note;
        string_list_add(&group->clients, note->client);
    }
    if (table_first(&groups))
        add_heading(page, "What some clients cannot express");
    for (void *at = table_first(&groups); at; at = table_next(&groups, at)) {
        const struct group *group = table_value(at);
        add_finding(page, group->note, join(&group->clients, ", "));
    }
}

static void add_routes(struct page *page, const struct server *server)
{
    string_list bridged[COUNT_OF(bridge_reasons)] = {0};
    bool is_bridged = false;
    for (const struct client *const *client = clients; *client; client++) {
        const struct wording *why = bridge_reason(*client, server);
        if (why)
            string_list_add(&bridged[why - bridge_reasons], (*client)->name);
        is_bridged |= why != NULL;
    }
    add_line(page, BOLD, format("  %s", server->entry->label));
    if (!is_bridged)
        add_line(page, PLAIN, "    not bridged");
    for (size_t i = 0; i < COUNT_OF(bridged); i++)
        if (bridged[i].count > 0)
            add_plain(page, "    bridged, as %s: %s", bridge_reasons[i].phrase,
                      join(&bridged[i], ", "));
    if (server->login != LOGIN_UNUSED)
        add_plain(page, "    %s", logins[server->login].phrase);
}

struct text explain_text(const struct result *result, enum colouring colouring)
{
    struct page page = {.colouring = colouring};
    buffer_add(&page.text, explain_problems(&result->findings, NULL, colouring));
    if (findings_have_error(&result->findings))
        add_line(&page, RED, "The configs cannot be read until the errors are fixed.");
    else if (page.text.size == 0)
        add_line(&page, PLAIN, "No problems found.");
    add_inputs(&page, result);
    if (result->servers.count > 0)
        add_heading(&page, "Servers");
    FOR_EACH(server, &result->servers)
        add_server(&page, result, server);
    add_client_notes(&page, &result->findings);
    size_t remote_count = 0;
    FOR_EACH(server, &result->servers)
        if (is_served_remotely(server)) {
            if (remote_count++ == 0)
                add_heading(&page, "How clients reach remote servers");
            add_routes(&page, server);
        }
    const size_t unlisted = result->findings.unlisted + result->unlisted;
    if (unlisted > 0)
        buffer_format(&page.text, "\n%zu more findings, references and servers are not listed.\n",
                      unlisted);
    return buffer_text(&page.text);
}
