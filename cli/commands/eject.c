#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/link/project_link.h"
#include "cli/programs.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/give_back.h"
#include "core/state/link_environment.h"
#include "core/system/io.h"

static struct {
    bool dry_run, yes, with_tokens;
} options;

/* One round over all that linking has changed. It shows its plan, carries it out, or both. */
struct ejection {
    const struct invocation *invocation;
    bool shows, carries_out;
    struct link_home home;
    struct table profiles; /* as eject_prepare() loads them */
    size_t changes, failures;
};

static bool is_chosen(const struct ejection *ejection, const struct client *client)
{
    const string_list *names = &ejection->invocation->arguments;
    return names->count == 0 || string_list_has(names, client->name);
}

static const char *outcome_of(const struct ejected *entry)
{
    string_list parts = string_list_of(NAMES(entry->outcome));
    if (entry->tokens.count > 0)
        string_list_add(&parts, format("with the value of %s", join(&entry->tokens, ", ")));
    if (entry->has_dead_reference)
        string_list_add(&parts, "with a ${NAME} that you must fill in, as the client will not");
    else if (entry->referred.count > 0)
        string_list_add(&parts,
                        format("reading %s from the client's environment, where you must set it",
                               join(&entry->referred, ", ")));
    if (entry->loses_filter)
        string_list_add(&parts, "without its tool filter");
    return join(&parts, ", ");
}

static const char *label_of(const struct link_home *home, const struct ejected *entry)
{
    return entry->folder ? format("%s in %s", entry->name, links_label(home, entry->folder))
                         : entry->name;
}

static void show_file(const struct linked_file *file, const ejected_list *entries, bool gets_tokens)
{
    const struct link_home *home = file->home;
    say("%s (%s)%s", links_label(home, file->saved.path), file->client->name,
        file->is_to_be_removed ? " is removed, as linking made it:"
        : entries->count > 0   ? ":"
                               : " stays as it is, and is no longer linked.");
    int width = 0;
    bool has_reference = false;
    FOR_EACH(entry, entries) {
        width = column_widened(width, label_of(home, entry));
        has_reference |= entry->referred.count > 0;
    }
    FOR_EACH(entry, entries)
        print_hanging(TONE_PLAIN, format("  %-*s  ", width, label_of(home, entry)),
                      outcome_of(entry));
    if (has_reference && !gets_tokens)
        print_hanging(
            TONE_PLAIN, "  ! ",
            "git tracks this file, so it gets references; --with-tokens writes the tokens.");
}

/* There may be many files of many megabytes, so the memory of each is given back. */
static void eject_one(struct ejection *ejection, const struct found_file *found)
{
    const struct invocation *invocation = ejection->invocation;
    const bool gets_tokens =
        options.with_tokens || !file_is_tracked(&invocation->process, found->real_path);
    const struct fetch_options fetching = fetch_options_for(ejection->home.request, MAY_PROMPT);
    eject_prepare(&ejection->home, found, &ejection->profiles, gets_tokens ? &fetching : NULL);

    const struct arena_mark mark = arena_mark();
    struct linked_file *file = linked_file_open(&ejection->home, found);
    const bool is_ours = !link_record_is_empty(file->record);
    const ejected_list entries = eject_file(file, &ejection->profiles, gets_tokens);
    const struct fault fault = saved_check(&file->saved);
    ejection->changes += is_ours;
    if (fault.cause) {
        ejection->failures++;
        complain_of_file(found->path, fault);
    } else if (is_ours) {
        if (ejection->shows && (entries.count > 0 || !found->is_backup))
            show_file(file, &entries, gets_tokens);
        ejection->failures += ejection->carries_out && !links_save(file);
    }
    arena_rewind(mark);
}

static void remove_shims(struct ejection *ejection)
{
    const char *folder = shims_folder(ejection->invocation);
    const string_list names = shims_list(ejection->invocation);
    string_list removed = {0};
    FOR_EACH(name, &names) {
        const char *path = path_join(folder, *name);
        const struct client *client = client_for_program(*name);
        if (!client || !is_chosen(ejection, client))
            continue;
        string_list_add(&removed, *name);
        const int error = ejection->carries_out ? io_remove(path) : 0;
        if (error < 0)
            die("cannot remove %s: %s", path, strerror(-error));
    }
    ejection->changes += removed.count;
    if (removed.count > 0 && ejection->shows)
        say("The shims of %s are removed from %s.", join(&removed, ", "),
            links_label(&ejection->home, folder));
    if (ejection->carries_out)
        rmdir(folder);
}

/* The shims go last, since a client whose servers are not back still needs its shim. */
static void eject(struct ejection *ejection)
{
    const struct invocation *invocation = ejection->invocation;
    const unsigned lock = options.dry_run         ? 0
                          : ejection->carries_out ? CONFIG_TO_EDIT
                                                  : CONFIG_TO_ASK;
    const struct config_edit *config = config_open(invocation, lock);
    ejection->home = links_open(invocation, &config->state);
    FOR_EACH(file, &ejection->home.located)
        if (is_chosen(ejection, file->client) && link_home_has_touched(&ejection->home, file))
            eject_one(ejection, file);
    if (ejection->failures > 0)
        return;
    for (const struct client *const *client = clients; *client; client++)
        if (is_chosen(ejection, *client) && ejection->carries_out)
            link_environment_save(&invocation->process.environment,
                                  config->result->inputs.profile.config_home, (*client)->name,
                                  json_object());
    const project_link_list links = project_links(&config->state);
    FOR_EACH(link, &links) {
        if (!is_chosen(ejection, link->client))
            continue;
        ejection->changes++;
        if (ejection->carries_out)
            project_link_remove(link);
        else
            say("The link %s is removed.", links_label(&ejection->home, link->path));
    }
    remove_shims(ejection);
}

/* A question may stand for hours, so the lock is taken, and the files are read anew, after it. */
static enum exit_status command_eject(const struct invocation *invocation)
{
    FOR_EACH(name, &invocation->arguments)
        if (!client_argument(*name))
            return STATUS_USAGE;
    struct ejection ejection = {invocation, .shows = true,
                                .carries_out = options.yes && !options.dry_run};
    eject(&ejection);
    if (!options.yes && !options.dry_run && ejection.changes > 0) {
        require_go_ahead();
        ejection = (struct ejection){invocation, .carries_out = true};
        eject(&ejection);
    }
    if (ejection.failures > 0)
        die("not every client has its servers back; see to that, and run this again");
    say("%s", ejection.changes == 0 ? "There is nothing to undo."
              : ejection.carries_out
                  ? "Done. mcpconf.yaml and the stored secrets are left as they are."
                  : "That is the plan. Nothing was changed.");
    return STATUS_OK;
}

static const struct flag flags[] = {
    {"dry-run", .on = &options.dry_run},
    {"with-tokens", .on = &options.with_tokens},
    {"yes", 'y', .on = &options.yes},
    {0},
};

const struct command eject_command = {
    .name = "eject",
    .run = command_eject,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_any_client,
};
