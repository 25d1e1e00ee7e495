/* The plan that `import` shows before it asks. */
#include "cli/edit/importing.h"
#include "core/base/path.h"
#include "core/clients/exec_call.h"
#include "core/clients/known_clients.h"
#include "core/link/convert.h"
#include "core/state/checkout.h"
#include "core/system/user_file.h"

size_t report_unreadable(const struct config_edit *config, const struct import_plan *plan)
{
    size_t unreadable = 0;
    FOR_EACH(file, &plan->found) {
        const char *label = config_label(config, file->path);
        unreadable += file->fault.cause != NULL;
        if (file->fault.cause)
            complain("skipped %s: %s; %s",
                     position_label((struct position){label, file->fault.line, file->fault.column}),
                     file->fault.cause, file->fault.cure);
        FOR_EACH(remark, &file->remarks)
            complain("%s, %s", label, *remark);
        FOR_EACH(server, &file->servers)
            if (server->problem)
                complain("skipped \"%s\" in %s:%u: %s", server->entry->label, label,
                         server->entry->at.line, server->problem);
    }
    return unreadable;
}

static const char *difference_from(const struct planned_server *other, const struct match_key *ours)
{
    const struct match_key *theirs = &other->match_key;
    if (ours->url && strings_equal(ours->url, theirs->url) && !ours->proxy != !theirs->proxy)
        return format("reaches the URL of %s, %s mcp-remote", other->name,
                      ours->proxy ? "through" : "without");
    const char *keys = identity_differences(ours->identity, theirs->identity);
    return format("differs from %s in its %s", other->name, keys ? keys : "settings");
}

/* Where the server comes from, and how it differs from an entry or a server that is nearly it. */
static const char *row_of(const struct config_edit *config, const struct planned_server *server)
{
    const struct match_key *key = &server->match_key;
    string_list origins = {0}, remarks = {0};
    if (server->folder)
        string_list_add(&remarks, format("in %s", config_label(config, server->folder)));
    if (!server->entry || server->is_off)
        string_list_add(&remarks, server->entry ? "disabled" : "there already");
    if (server->like)
        string_list_add(&remarks, difference_from(server->like, key));
    FOR_EACH(imported, &server->from) {
        const struct entry *entry = imported->server->entry;
        const struct found_file *file = imported->file;
        const char *owner = file->client ? file->client->name : config_label(config, file->path);
        const char *edited = identity_differences(key->identity, imported->match_key.identity);
        string_list_add(&origins, text_is(entry->name, server->name)
                                      ? owner
                                      : format("%s (as %s)", owner, entry->label));
        if (imported->server->is_off && !server->is_off)
            string_list_add(&remarks, format("disabled for %s", owner));
        if (edited)
            string_list_add(&remarks, format("%s gets the changed %s too", owner, edited));
        else if (imported->match_key.has_yes_flag != key->has_yes_flag)
            string_list_add(&remarks, format("the same in %s but for npx's -y", owner));
    }
    return format("from %s%s%s", join(&origins, ", "), remarks.count > 0 ? "  " : "",
                  join(&remarks, "; "));
}

static void report_servers(const struct config_edit *config, const struct import_plan *plan)
{
    int width = 0;
    size_t rows = 0;
    FOR_EACH(server, &plan->servers)
        if (server->from.count > 0) {
            width = column_widened(width, server->name);
            rows++;
        }
    const struct saved_file *file = plan->is_for_projects ? config->main : config->own;
    if (rows > 0)
        say("Servers, to %s:", config_label(config, file->path));
    FOR_EACH(server, &plan->servers)
        if (server->from.count > 0)
            print_hanging(server->entry ? TONE_PLAIN : TONE_DIM,
                          format("  %-*s  ", width, server->name), row_of(config, server));
}

static const char *fate_of(const struct config_edit *config, const struct import_plan *plan,
                           const struct found_file *file, const struct found_server *server)
{
    if (server->is_ours)
        return "calls mcpconf already";
    if (server->problem || server->stays_because) {
        const bool has_secret =
            !server->problem && entry_has_literal_secret(config->result, server->entry);
        return format("stays%s: %s", has_secret ? ", with its secret" : "",
                      server->problem ? "it was skipped" : server->stays_because);
    }
    if (server->keeps_url)
        return "stays: it is remote and has no secret";
    if (user_file_check(file->path) < 0)
        return "stays: its file is read-only; make it writable, or edit it where it comes from";
    const char *secrets =
        server->secrets.count > 0 ? format("; %s to the store", join(&server->secrets, ", ")) : "";
    return format("%s%s", plan_links(plan) ? "will call mcpconf" : "will be taken out", secrets);
}

static const char *entry_label(const struct config_edit *config, const struct found_server *server)
{
    return server->folder
               ? format("%s in %s", server->entry->label, config_label(config, server->folder))
               : server->entry->label;
}

static void note(const char *text)
{
    if (text)
        print_hanging(TONE_PLAIN, "  ! ", text);
}

static void report_cautions(const struct config_edit *config, const struct import_plan *plan,
                            const struct found_file *file)
{
    const struct client *client = file->client;
    const string_list copies =
        file->place ? found_copies_of(file, &config->invocation->process) : (string_list){0};
    FOR_EACH(copy, &copies)
        if (file_may_hold(*copy, &plan->extractor.name_of_value))
            note(format("%s is not changed, and keeps its tokens; delete it if you do not need it.",
                        config_label(config, *copy)));
    const char *way =
        client->linked_file
            ? format("only in a folder where you run `mcpconf link %s DIR`", client->name)
            : "by `mcpconf shims`, when it is started by its name";
    note(plan_links(plan) ? NULL : format("%s gets them again %s.", client->name, way));
    note(plan_links(plan) ? client->link_caution : client->shim_caution);
    struct files *files = config->result->files;
    if (plan_links(plan) &&
        checkout_git_folder(checkout_around(path_parent(file->real_path), files).root, files))
        note("The file is in a git repository. A machine that gets it from there needs mcpconf at "
             "the same path, and the history keeps any token that was committed.");
}

/* Returns whether any entry changes. */
static bool report_files(const struct config_edit *config, const struct import_plan *plan)
{
    int width = 0;
    FOR_EACH(file, &plan->found)
        FOR_EACH(server, &file->servers)
            width = column_widened(width, entry_label(config, server));
    bool has_changes = false;
    string_list editors = {0};
    FOR_EACH(file, &plan->found) {
        if (file->servers.count == 0)
            continue;
        const char *path = config_label(config, file->path);
        say("%s", "");
        print_hanging(TONE_HEADING, "",
                      file->client ? format("%s: %s", file->client->name, path) : path);
        bool is_changed = false;
        FOR_EACH(server, &file->servers) {
            is_changed |= found_is_changed(server);
            print_hanging(found_is_changed(server) || server->stays_because ? TONE_PLAIN : TONE_DIM,
                          format("  %-*s  ", width, entry_label(config, server)),
                          fate_of(config, plan, file, server));
        }
        has_changes |= is_changed;
        if (is_changed)
            report_cautions(config, plan, file);
        if (is_changed && plan_links(plan) && file->client->starter.folder_sign != BY_DIRECTORY)
            string_list_add(&editors, file->client->name);
    }
    if (width > 0)
        say("%s", "");
    editors = string_list_unique(&editors);
    if (editors.count > 0)
        print_hanging(TONE_PLAIN, "! ",
                      format("%s may start servers outside the project. Unless the client then "
                             "names its folder, as VS Code does, they get the profile of %s; "
                             "`mcpconf link --user --profile NAME CLIENT` chooses another.",
                             join(&editors, ", "), config_label(config, config->user_home)));
    return has_changes;
}

static void report_staying(const struct config_edit *config, const struct import_plan *plan)
{
    FOR_EACH(file, &plan->found)
        FOR_EACH(server, &file->servers)
            if (server->stays_because)
                say(server->own_name ? "\"%s\" stays in %s too: %s."
                                     : "\"%s\" is not taken from %s: %s.",
                    server->entry->label, config_label(config, file->path), server->stays_because);
}

/* What --share adds to the client's files. Nothing is added unless one of them is linked. */
static string_list shared_with(const struct import_plan *plan, const struct client *client)
{
    struct table called = {0};
    bool is_linked = false;
    FOR_EACH(file, &plan->found)
        FOR_EACH(server, &file->servers) {
            struct exec_call call;
            if (file->client == client && exec_call_in(server->entry->node, &call))
                table_put(&called, text_of(call.server), server);
            is_linked |= file->client == client && (server->is_ours || found_is_to_move(server));
        }
    string_list names = {0};
    FOR_EACH(server, &plan->servers)
        if (is_linked && !server->is_off && planned_reaches(server, client) &&
            !planned_comes_from(server, client) && !table_get(&called, text_of(server->name)))
            string_list_add(&names, server->name);
    return names;
}

/* Returns whether any entry is added. */
static bool report_shared(const struct import_plan *plan)
{
    bool has_only = false, adds_any = false;
    FOR_EACH(server, &plan->servers)
        has_only |= server->existing && node_get(server->existing->entry->node, "only");
    if (has_only)
        print_hanging(TONE_PLAIN, "! ",
                      "A server that has an `only` in mcpconf keeps it. To widen one, run: mcpconf "
                      "enable NAME --client CLIENT");
    for (const struct client *const *client = clients; *client; client++) {
        const string_list names = shared_with(plan, *client);
        adds_any |= names.count > 0;
        if (names.count > 0)
            print_hanging(TONE_PLAIN, format("To %s will be added: ", (*client)->name),
                          join(&names, ", "));
    }
    return adds_any;
}

bool report_plan(struct config_edit *config, const struct import_plan *plan)
{
    report_servers(config, plan);
    importing_tell_of_secrets(config, plan);
    bool has_changes = saved_is_changed(config->own) || saved_is_changed(config->main);
    if (plan->aim == AIM_COPY)
        report_staying(config, plan);
    else
        has_changes |= report_files(config, plan);
    return (plan->aim == AIM_LINK_AND_SHARE && report_shared(plan)) || has_changes;
}
