#include "core/views/explanation.h"

#include "core/base/json.h"
#include "core/base/table.h"

enum { WIDEST_COLUMN = 36 };

#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define YELLOW "1;33"
#define CYAN "36"

struct page {
    struct buffer text;
    enum colouring colouring;
};

/* Every string from a config comes through here, so none can bring a control character. */
static const char *field(const json_t *object, const char *key)
{
    const char *value = json_member_string(object, key);
    return value ? printable(value) : NULL;
}

static bool field_is(const json_t *object, const char *key, const char *value)
{
    return text_is(json_text(json_object_get(object, key)), value);
}

static const char *place(const json_t *object, const char *file_key, const char *line_key)
{
    const char *label = field(object, file_key);
    const json_t *numbers[] = {json_object_get(object, line_key),
                               json_object_get(object, "column")};
    for (size_t i = 0; label && i < COUNT_OF(numbers) && json_is_integer(numbers[i]); i++)
        label = format("%s:%lld", label, json_integer_value(numbers[i]));
    return label;
}

static const char *painted(const struct page *page, const char *colour, const char *text)
{
    return page->colouring == WITH_COLOUR ? format("\033[%sm%s\033[0m", colour, text) : text;
}

static void add_line(struct page *page, const char *line)
{
    buffer_add_string(&page->text, line);
    buffer_add_char(&page->text, '\n');
}

static void add_heading(struct page *page, const char *heading)
{
    add_line(page, format("%s%s", page->text.size > 0 ? "\n" : "", painted(page, BOLD, heading)));
}

static void add_finding(struct page *page, const json_t *finding, const char *clients)
{
    const char *level = field(finding, "level");
    const char *colour = field_is(finding, "level", "error") ? RED : clients ? CYAN : YELLOW;
    const char *at = place(finding, "file", "line");
    const char *server = field(finding, "server");
    add_line(page,
             format("%s: %s%s%s%s", painted(page, colour, level), at ? format("%s: ", at) : "",
                    server ? format("server \"%s\": ", server) : "",
                    clients ? format("for %s, ", clients) : "", field(finding, "message")));
    add_line(page, format("  fix: %s", field(finding, "cure")));
}

static void add_problems(struct page *page, const json_t *explanation, const char *client)
{
    size_t index;
    const json_t *finding;
    json_array_foreach(json_object_get(explanation, "findings"), index, finding)
        if (!field(finding, "client") || (client && field_is(finding, "client", client)))
            add_finding(page, finding, field(finding, "client"));
}

struct text explain_problems(const json_t *explanation, const char *client,
                             enum colouring colouring)
{
    struct page page = {.colouring = colouring};
    add_problems(&page, explanation, client);
    return buffer_text(&page.text);
}

static void add_verdict(struct page *page, const json_t *explanation)
{
    add_problems(page, explanation, NULL);
    if (!json_is_true(json_object_get(explanation, "readable")))
        add_line(page,
                 painted(page, RED, "The configs cannot be read until the errors are fixed."));
    else if (page->text.size == 0)
        add_line(page, "No problems found.");
}

static const char *workspace_reason(const json_t *workspace)
{
    if (field_is(workspace, "step", "cwd"))
        return "step 1 of 4: the recorded cwd";
    if (field_is(workspace, "step", "override"))
        return "step 2 of 4: the override";
    return field_is(workspace, "step", "process") ? "step 4 of 4: the process's directory"
                                                  : "step 3 of 4: TERMINAL_CWD";
}

/* Ends with a comma, unless it is empty. */
static const char *profile_reason(const json_t *profile)
{
    if (field(profile, "rule"))
        return format("from the rule for %s, ", field(profile, "rule"));
    if (field_is(profile, "chosen_by", "outer-session"))
        return "from the outer session, ";
    const bool goes_without_saying =
        field_is(profile, "chosen_by", "setting") || field_is(profile, "chosen_by", "default");
    return goes_without_saying ? "" : format("from %s, ", field(profile, "chosen_by"));
}

static void add_inputs(struct page *page, const json_t *explanation)
{
    const json_t *workspace = json_object_get(explanation, "workspace");
    const json_t *profile = json_object_get(explanation, "profile");
    add_heading(page, "Inputs");
    if (field(explanation, "session"))
        add_line(page, format("  session    %s", field(explanation, "session")));
    add_line(page,
             format("  workspace  %s (%s)", field(workspace, "path"), workspace_reason(workspace)));
    if (field(profile, "name"))
        add_line(page, format("  profile    %s (%sin %s)", field(profile, "name"),
                              profile_reason(profile),
                              field(profile, field(profile, "folder") ? "folder" : "home")));
    size_t index;
    const json_t *file;
    json_array_foreach(json_object_get(explanation, "files"), index, file) {
        const char *reason = field(file, "reason");
        add_line(page, format("  %-9s  %s%s", field(file, "role"), field(file, "path"),
                              reason ? painted(page, DIM, format(" (not used: %s)", reason)) : ""));
    }
}

static const char *origin_of(const struct page *page, const json_t *reference)
{
    static const struct {
        const char *origin;
        const char *wording;
        bool is_trouble;
    } wordings[] = {
        {"unset", "not set", true},         {"not-utf8", "not UTF-8", true},
        {"default", "its default"},         {"home", "the user's home"},
        {"workspace", "the workspace"},     {"separator", "built in"},
        {"session", "the session's id"},    {"source", "the source's folder"},
        {"editor", "only an editor", true}, {"environment", "the environment"},
    };
    for (size_t i = 0; i < COUNT_OF(wordings); i++)
        if (field_is(reference, "origin", wordings[i].origin))
            return wordings[i].is_trouble ? painted(page, YELLOW, wordings[i].wording)
                                          : wordings[i].wording;
    const char *at = place(reference, "origin_file", "origin_line");
    return field_is(reference, "origin", "manager") ? format("the manager named in %s", at) : at;
}

static int column_width(const json_t *rows, const char *key)
{
    size_t widest = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const size_t width = json_string_length(json_object_get(json_array_get(rows, i), key));
        widest = width > widest && width <= WIDEST_COLUMN ? width : widest;
    }
    return (int)widest;
}

static void add_host(struct page *page, const json_t *server)
{
    string_list names = {0};
    const json_t *sends = json_object_get(server, "sends");
    for (size_t i = 0; i < json_array_size(sends); i++)
        string_list_add(&names, printable(json_text(json_array_get(sends, i)).data));
    add_line(page, format("    sends %s to %s", names.count ? join(&names, ", ") : "no variable",
                          field(server, "host")));
}

static void add_login(struct page *page, const json_t *server)
{
    static const char *const wordings[][2] = {
        {"present", "logged in"},
        {"missing", "not logged in"},
        {"automatic", "logs in by itself, with its client's credentials"},
        {"unknown", "may be logged in, but its URL has not been fetched"},
        {"forbidden", "gets no login, as a project's keys could send it to another URL"},
    };
    for (size_t i = 0; i < COUNT_OF(wordings); i++)
        if (field_is(server, "login", wordings[i][0]))
            add_line(page, format("    %s", wordings[i][1]));
}

static void add_bridging(struct page *page, const json_t *bridged)
{
    static const char *const wordings[][2] = {
        {"asked", "it has bridge: true"},
        {"login", "the bridge holds its login"},
        {"secret", "their files would hold a secret"},
        {"transport", "they cannot speak its transport"},
        {"filter", "they cannot express its tool filter"},
    };
    if (json_array_size(bridged) == 0)
        add_line(page, "    not bridged");
    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        string_list names = {0};
        for (size_t j = 0; j < json_array_size(bridged); j++)
            if (field_is(json_array_get(bridged, j), "reason", wordings[i][0]))
                string_list_add(&names, field(json_array_get(bridged, j), "client"));
        if (names.count > 0)
            add_line(page, format("    bridged, as %s: %s", wordings[i][1], join(&names, ", ")));
    }
}

static void add_remote_servers(struct page *page, const json_t *servers)
{
    bool has_heading = false;
    size_t index;
    const json_t *server;
    json_array_foreach(servers, index, server) {
        if (!json_is_array(json_object_get(server, "bridged")))
            continue;
        if (!has_heading)
            add_heading(page, "How clients reach remote servers");
        has_heading = true;
        add_line(page, format("  %s", painted(page, BOLD, field(server, "name"))));
        add_bridging(page, json_object_get(server, "bridged"));
        add_login(page, server);
    }
}

static void add_server(struct page *page, const json_t *server)
{
    const bool is_served = field_is(server, "status", "served");
    add_line(page,
             format("  %s (%s)%s", painted(page, is_served ? BOLD : DIM, field(server, "name")),
                    place(server, "file", "line"),
                    is_served ? "" : format(" is left out: %s", field(server, "status"))));
    const json_t *references = json_object_get(server, "references");
    const int field_width = column_width(references, "field");
    const int written_width = column_width(references, "written");
    size_t index;
    const json_t *reference;
    json_array_foreach(references, index, reference)
        add_line(page,
                 format("    %-*s  %-*s  <- %s", field_width, field(reference, "field"),
                        written_width, field(reference, "written"), origin_of(page, reference)));
    if (field(server, "env_file"))
        add_line(page, format("    env is merged over %s", field(server, "env_file")));
    if (field(server, "host"))
        add_host(page, server);
}

/* Most notes hold for several clients; each is given once, with all their names. */
static void add_client_notes(struct page *page, const json_t *findings)
{
    struct group {
        const json_t *note;
        string_list clients;
    };
    struct table groups = {0};
    size_t index;
    const json_t *note;
    json_array_foreach(findings, index, note) {
        if (!field(note, "client"))
            continue;
        const struct text key =
            text_of(format("%s\n%s", field(note, "server"), field(note, "message")));
        if (!table_get(&groups, key))
            table_put(&groups, key, arena_copy(&(struct group){note}, sizeof(struct group)));
        string_list_add(&((struct group *)table_get(&groups, key))->clients, field(note, "client"));
    }
    if (table_first(&groups))
        add_heading(page, "What some clients cannot express");
    for (void *at = table_first(&groups); at; at = table_next(&groups, at)) {
        const struct group *group = table_value(at);
        add_finding(page, group->note, join(&group->clients, ", "));
    }
}

struct text explain_text(const json_t *explanation, enum colouring colouring)
{
    struct page page = {.colouring = colouring};
    add_verdict(&page, explanation);
    add_inputs(&page, explanation);

    const json_t *servers = json_object_get(explanation, "servers");
    if (json_array_size(servers) > 0)
        add_heading(&page, "Servers");
    for (size_t i = 0; i < json_array_size(servers); i++)
        add_server(&page, json_array_get(servers, i));

    add_client_notes(&page, json_object_get(explanation, "findings"));
    add_remote_servers(&page, json_object_get(explanation, "servers"));
    const json_int_t unlisted = json_integer_value(json_object_get(explanation, "unlisted"));
    if (unlisted > 0)
        add_line(&page,
                 format("\n%lld more findings, references and servers are not listed.", unlisted));
    return buffer_text(&page.text);
}
