#include <unistd.h>

#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/link/project_link.h"
#include "cli/prompt.h"
#include "cli/shims.h"
#include "cli/supply.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/give_back.h"
#include "core/system/io.h"

static struct {
    bool dry_run, yes;
} options;

enum steps { SHOW = 1 << 0, CARRY_OUT = 1 << 1 };

struct ejection {
    const struct invocation *invocation;
    struct config_edit config;
    struct link_home home;
    unsigned steps;
    size_t changes, failures;
};

static bool is_chosen(const struct ejection *ejection, const struct client *client)
{
    const string_list *names = &ejection->invocation->arguments;
    return names->count == 0 || is_named(client, names);
}

static void fetch_secrets(const struct ejection *ejection, struct result *profile)
{
    struct table needed = {0};
    FOR_EACH(record, &ejection->home.records)
        if (client_named((*record)->client) && is_chosen(ejection, client_named((*record)->client)))
            eject_add_needs(*record, profile, &needed);
    secret_list secrets = {0};
    for (void *at = table_first(&needed); at; at = table_next(&needed, at))
        *VECTOR_ADD(&secrets) = table_value(at);
    const struct fetch_options fetching =
        fetch_options_for(ejection->invocation, &ejection->config.state, MAY_PROMPT);
    result_fetch_secrets(profile, &secrets, &fetching);
}

static const char *outcome_of(const struct ejected *entry)
{
    static const char *const outcomes[] = {
        [EJECTED_AS_IT_WAS] = "as it was",
        [EJECTED_AS_IT_IS_NOW] = "as mcpconf.yaml has it",
        [EJECTED_TAKEN_OUT] = "taken out: the client did not have it",
        [EJECTED_GONE] = "left out: it has been removed or disabled",
        [EJECTED_UNFIT] = "left out: the client cannot reach it by itself",
        [EJECTED_NAME_TAKEN] = "left out: the file has another entry of this name",
    };
    string_list parts = {0};
    string_list_add(&parts, outcomes[entry->as]);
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

static void show_file(const struct client_config *config, const ejected_list *entries)
{
    const struct link_home *home = config->home;
    say("%s (%s)%s", links_label(home, config->file.path), config->client->name,
        config->removes_file ? " is removed, as linking made it:"
        : entries->count > 0 ? ":"
                             : " stays as it is, and is no longer linked.");
    int width = 0;
    FOR_EACH(entry, entries)
        width = column_widened(width, label_of(home, entry));
    FOR_EACH(entry, entries)
        print_hanging(TONE_PLAIN, format("  %-*s  ", width, label_of(home, entry)),
                      outcome_of(entry));
}

/* There may be many files of many megabytes, so the memory of each is given back. */
static void eject_file(struct ejection *ejection, const struct found_file *file)
{
    const struct arena_mark mark = arena_mark();
    struct client_config *config = client_config_open(&ejection->home, file);
    const bool is_ours = !record_is_empty(config->record);
    const ejected_list entries = config_eject(config);
    const struct fault fault = saved_check(&config->file);
    ejection->changes += is_ours;
    if (fault.cause) {
        ejection->failures++;
        complain_of_file(file->path, fault);
    } else if (is_ours) {
        if ((ejection->steps & SHOW) && (config->file.original.data || !file->is_backup))
            show_file(config, &entries);
        if (ejection->steps & CARRY_OUT)
            ejection->failures += !links_save(config);
    }
    arena_rewind(mark);
}

static void remove_project_links(struct ejection *ejection)
{
    const project_link_list links = project_links(&ejection->config.state);
    FOR_EACH(link, &links) {
        if (!is_chosen(ejection, link->client))
            continue;
        ejection->changes++;
        if (ejection->steps & CARRY_OUT)
            ejection->failures += project_link_remove(link) != STATUS_OK;
        else
            say("The link %s is removed.", links_label(&ejection->home, link->path));
    }
}

static void remove_shims(struct ejection *ejection)
{
    const char *folder = shims_folder(ejection->invocation);
    string_list names = {0}, removed = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names) {
        const char *path = path_join(folder, *name);
        const struct client *client = client_for_program(*name);
        if (!client || !is_chosen(ejection, client) || !is_our_shim(ejection->invocation, path))
            continue;
        string_list_add(&removed, *name);
        const int error = ejection->steps & CARRY_OUT ? io_remove(path) : 0;
        if (error < 0)
            complain("cannot remove %s: %s", path, strerror(-error));
        ejection->failures += error < 0;
    }
    ejection->changes += removed.count;
    if (removed.count > 0 && (ejection->steps & SHOW))
        say("The shims of %s are removed from %s.", join(&removed, ", "),
            links_label(&ejection->home, folder));
    if (ejection->steps & CARRY_OUT)
        rmdir(folder);
}

/* False after a message. */
static bool open_home(struct ejection *ejection)
{
    const unsigned lock = options.dry_run               ? 0
                          : ejection->steps & CARRY_OUT ? CONFIG_TO_EDIT
                                                        : CONFIG_TO_ASK;
    if (!config_open(ejection->invocation, lock, &ejection->config))
        return false;
    ejection->home = links_open(ejection->invocation, &ejection->config.state);
    if (!links_prepare(&ejection->home))
        return false;
    FOR_EACH(profile, &ejection->home.catalog.profiles)
        fetch_secrets(ejection, *profile);
    return true;
}

/* A client whose servers are not back still needs its shim, so those go last. */
static void eject(struct ejection *ejection)
{
    if (!open_home(ejection)) {
        ejection->failures++;
        return;
    }
    FOR_EACH(file, &ejection->home.located)
        if (is_chosen(ejection, file->client) && link_home_has_touched(&ejection->home, file))
            eject_file(ejection, file);
    if (ejection->failures > 0)
        return;
    remove_project_links(ejection);
    remove_shims(ejection);
}

static enum exit_status conclude(const struct ejection *ejection)
{
    if (ejection->failures > 0)
        return complain("not every client has its servers back; see to that, and run this again");
    say("%s", ejection->changes == 0 ? "There is nothing to undo."
              : ejection->steps & CARRY_OUT
                  ? "Done. mcpconf.yaml and the stored secrets are left as they are."
                  : "That is the plan. Nothing was changed.");
    return STATUS_OK;
}

/* A question may stand for hours, so the lock is taken, and the files are read anew, after it. */
static enum exit_status command_eject(const struct invocation *invocation)
{
    FOR_EACH(name, &invocation->arguments)
        if (!client_argument(*name))
            return STATUS_USAGE;
    const bool is_settled = options.yes && !options.dry_run;
    struct ejection ejection = {invocation, .steps = is_settled ? SHOW | CARRY_OUT : SHOW};
    eject(&ejection);
    if (is_settled || options.dry_run || ejection.changes == 0)
        return conclude(&ejection);
    if (!ask_to_go_ahead())
        return STATUS_FAILED;
    ejection = (struct ejection){invocation, .steps = CARRY_OUT};
    eject(&ejection);
    return conclude(&ejection);
}

static const struct flag flags[] = {
    {"dry-run", .on = &options.dry_run},
    {"yes", 'y', .on = &options.yes},
    {0},
};

const struct command eject_command = {
    .name = "eject",
    .synopsis = "[--dry-run] [--yes] [CLIENT...]",
    .summary = "give each client its servers back, and remove links and shims",
    .run = command_eject,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_any_client,
};
