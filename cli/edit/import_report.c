#include "cli/edit/import_report.h"

#include "cli/columns.h"
#include "core/clients/exec_call.h"
#include "core/base/path.h"
#include "core/state/checkout.h"
#include "core/link/convert.h"
#include "core/link/import_write.h"

size_t report_unreadable(const struct config_edit *config, const found_list *found)
{
    size_t unreadable = 0;
    FOR_EACH(file, found) {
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

static const char *owner_of(const struct config_edit *config, const struct found_file *file)
{
    return file->client ? file->client->name : config_label(config, file->path);
}

static const char *origins_of(const struct config_edit *config, const struct planned_server *server)
{
    string_list origins = {0};
    FOR_EACH(imported, &server->from) {
        const struct entry *entry = imported->server->entry;
        const char *owner = owner_of(config, imported->file);
        string_list_add(&origins, text_is(entry->name, server->name)
                                      ? owner
                                      : format("%s (as %s)", owner, entry->label));
    }
    return join(&origins, ", ");
}

static const char *remarks_on(const struct config_edit *config, const struct planned_server *server)
{
    string_list remarks = {0};
    if (server->folder)
        string_list_add(&remarks, format("in %s", config_label(config, server->folder)));
    if (!server->entry || server->is_off)
        string_list_add(&remarks, server->entry ? "disabled" : "there already");
    FOR_EACH(imported, &server->from)
        if (imported->server->is_off && !server->is_off)
            string_list_add(&remarks, format("disabled for %s", owner_of(config, imported->file)));
    return join(&remarks, ", ");
}

/* NULL if the server is like no other. */
static const char *near_match_of_server(const struct import_plan *plan,
                                        const struct planned_server *server)
{
    if (!server->like)
        return NULL;
    const struct planned_server *other = plan_server_named(plan, server->folder, server->like);
    other = other ? other : plan_server_named(plan, NULL, server->like);
    const struct match_key *ours = &server->match_key;
    const struct match_key *theirs = &other->match_key;
    if (ours->url && theirs->url && strcmp(ours->url, theirs->url) == 0 &&
        !ours->proxy != !theirs->proxy)
        return format("%s reaches the URL of %s, %s mcp-remote", server->name, other->name,
                      ours->proxy ? "through" : "without");
    const char *keys =
        theirs->identity ? identity_differences(ours->identity, theirs->identity) : "";
    return format("%s differs from %s in its %s", server->name, other->name,
                  keys[0] ? keys : "settings");
}

/* NULL if the entry is just what the server is. */
static const char *near_match_of_entry(const struct config_edit *config,
                                       const struct planned_server *server,
                                       const struct imported_entry *imported)
{
    const char *owner = owner_of(config, imported->file);
    if (!planned_has_identity(server, imported->match_key.identity))
        return format(
            "%s has had its %s changed in mcpconf, which holds for %s too", server->name,
            identity_differences(server->match_key.identity, imported->match_key.identity), owner);
    if (imported->match_key.has_yes_flag == server->match_key.has_yes_flag)
        return NULL;
    return format("%s is the same in %s, but for npx's -y", server->name, owner);
}

static void add_if_given(string_list *list, const char *string)
{
    if (string)
        string_list_add(list, string);
}

static void report_near_matches(const struct config_edit *config, const struct import_plan *plan)
{
    string_list sentences = {0};
    FOR_EACH(server, &plan->servers) {
        add_if_given(&sentences, near_match_of_server(plan, server));
        FOR_EACH(imported, &server->from)
            add_if_given(&sentences, near_match_of_entry(config, server, imported));
    }
    if (sentences.count > 0)
        say("Nearly the same:");
    FOR_EACH(sentence, &sentences)
        print_hanging(TONE_PLAIN, "  ", *sentence);
}

void report_servers(const struct config_edit *config, const struct import_plan *plan)
{
    int width = 0;
    bool has_any = false;
    FOR_EACH(server, &plan->servers) {
        has_any |= server->from.count > 0;
        width = server->from.count > 0 ? column_widened(width, server->name) : width;
    }
    if (has_any)
        say("Servers, to %s:", config_label(config, config->own->path));
    FOR_EACH(server, &plan->servers) {
        const char *remarks = remarks_on(config, server);
        if (server->from.count > 0)
            print_hanging(
                server->entry ? TONE_PLAIN : TONE_DIM, format("  %-*s  ", width, server->name),
                format("from %s%s%s", origins_of(config, server), remarks[0] ? "  " : "", remarks));
    }
    report_near_matches(config, plan);
}

static const char *fate_of(const struct config_edit *config, const struct import_plan *plan,
                           const struct found_server *server)
{
    if (server->is_ours)
        return "calls mcpconf already";
    if (server->problem || server->stays_because) {
        const bool has_secret =
            !server->problem && entry_has_literal_secret(config->result, server->entry);
        return format("stays%s: %s", has_secret ? ", with its secret" : "",
                      server->problem ? "it was skipped" : server->stays_because);
    }
    if (server->needs_no_bridge)
        return "stays: it is remote and has no secret";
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

static bool is_in_repository(const struct config_edit *config, const struct found_file *file)
{
    struct files *files = config->result->files;
    const char *root = checkout_around(path_parent(file->real_path), files).root;
    return files_locate(files, path_join(root, ".git"), &(struct file){0}) == 0;
}

static void report_link_cautions(const struct config_edit *config, const struct found_file *file)
{
    note(file->client->link_caution);
    if (is_in_repository(config, file))
        note("The file is in a git repository. A machine that gets it from there needs mcpconf at "
             "the same path, and the history keeps any token that was committed.");
}

static void report_clean_cautions(const struct client *client)
{
    note(client->linked_file
             ? format("%s gets them again only in a folder where you run `mcpconf link %s DIR`.",
                      client->name, client->name)
             : format("%s gets them again by `mcpconf shims`, when it is started by its name.",
                      client->name));
    note(client->shim_caution);
}

static int label_width(const struct config_edit *config, const found_list *found)
{
    int width = 0;
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            width = column_widened(width, entry_label(config, server));
    return width;
}

static void report_file(const struct config_edit *config, const struct import_plan *plan,
                        const struct found_file *file, int width)
{
    const char *path = config_label(config, file->path);
    print_hanging(TONE_HEADING, "",
                  file->client ? format("%s: %s", file->client->name, path) : path);
    FOR_EACH(server, &file->servers)
        print_hanging(found_is_changed(server) || server->stays_because ? TONE_PLAIN : TONE_DIM,
                      format("  %-*s  ", width, entry_label(config, server)),
                      fate_of(config, plan, server));
    if (!file->client || found_count_changed(file) == 0)
        return;
    if (plan_links(plan))
        report_link_cautions(config, file);
    else
        report_clean_cautions(file->client);
}

static void report_clients_with_no_workspace(const struct config_edit *config,
                                             const found_list *found)
{
    string_list names = {0};
    FOR_EACH(file, found)
        if (found_count_changed(file) > 0 && file->client->user_entry.has_no_workspace &&
            (names.count == 0 || names.items[names.count - 1] != file->client->name))
            string_list_add(&names, file->client->name);
    if (names.count > 0)
        print_hanging(TONE_PLAIN, "! ",
                      format("%s may start servers outside the project. Unless the client then "
                             "names its folder, as VS Code does, they get the profile of %s; "
                             "`mcpconf link --user --profile NAME CLIENT` chooses another.",
                             join(&names, ", "), config_label(config, config->user_home)));
}

static void report_staying(const struct config_edit *config, const struct found_file *file)
{
    FOR_EACH(server, &file->servers)
        if (server->stays_because)
            say(server->own_name ? "\"%s\" stays in %s too: %s."
                                 : "\"%s\" is not taken from %s: %s.",
                server->entry->label, config_label(config, file->path), server->stays_because);
}

void report_files(const struct config_edit *config, const struct import_plan *plan,
                  const found_list *found)
{
    const int width = label_width(config, found);
    FOR_EACH(file, found) {
        if (plan->aim == AIM_COPY) {
            report_staying(config, file);
        } else if (file->servers.count > 0) {
            say("%s", "");
            report_file(config, plan, file, width);
        }
    }
    if (plan->aim != AIM_COPY && width > 0)
        say("%s", "");
    if (plan_links(plan))
        report_clients_with_no_workspace(config, found);
}

/* The names of the servers that the client's entries call already. */
static struct table called_by(const found_list *found, const struct client *client)
{
    struct table called = {0};
    struct exec_call call;
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (file->client == client && exec_call_in(server->entry->node, &call))
                table_put(&called, text_of(call.server), server);
    return called;
}

static string_list shared_with(const struct import_plan *plan, const found_list *found,
                               const struct client *client)
{
    const struct table called = called_by(found, client);
    string_list names = {0};
    FOR_EACH(server, &plan->servers)
        if (!server->is_off && per_client_reaches(server, client) &&
            !planned_comes_from(server, client) && !table_get(&called, text_of(server->name)))
            string_list_add(&names, server->name);
    return names;
}

static bool is_linked(const struct found_file *file)
{
    FOR_EACH(server, &file->servers)
        if (server->is_ours || (server->own_name && !server->stays_because))
            return true;
    return false;
}

static bool has_limited_server(const struct import_plan *plan)
{
    FOR_EACH(server, &plan->servers)
        if (server->existing && node_get(server->existing->entry->node, "only"))
            return true;
    return false;
}

size_t report_shared(const struct import_plan *plan, const found_list *found)
{
    if (plan->aim != AIM_LINK_AND_SHARE)
        return 0;
    if (has_limited_server(plan))
        print_hanging(TONE_PLAIN, "! ",
                      "A server that has an `only` in mcpconf keeps it. To widen one, run: mcpconf "
                      "enable NAME --client CLIENT");
    const struct client *last = NULL;
    size_t count = 0;
    FOR_EACH(file, found) {
        if (!file->client || file->client == last || !is_linked(file))
            continue;
        last = file->client;
        const string_list names = shared_with(plan, found, last);
        count += names.count;
        if (names.count > 0)
            print_hanging(TONE_PLAIN, format("To %s will be added: ", last->name),
                          join(&names, ", "));
    }
    return count;
}
