/* The order is what keeps it safe: secrets, then our own files, and only then the clients'. */

#include "cli/commands/command_table.h"
#include "cli/edit/import_report.h"
#include "cli/edit/importing.h"
#include "cli/link/moving_in.h"
#include "cli/prompt.h"
#include "core/clients/known_clients.h"

static struct {
    const char *store;
    string_list from;
    bool dry_run, yes, clean, link, share, again;
} options;

struct import {
    struct config_edit config;
    const struct manager *store;
    found_list found;
    struct import_plan plan;
};

static enum exit_status check_options(const struct invocation *invocation)
{
    const string_list names = client_names();
    FOR_EACH(name, &options.from)
        if (!client_named(*name))
            return complain_of_usage("there is no client \"%s\"; choose from %s", *name,
                                     join(&names, ", "));
    if (options.link && options.clean)
        return complain_of_usage("--link keeps the entries and --clean takes them out; choose one");
    if (options.share && !options.link)
        return complain_of_usage(
            "--share goes with --link; without that, every client gets every server");
    if (options.from.count > 0 && invocation->arguments.count > 0)
        return complain_of_usage("name either files or, with --from, clients");
    return STATUS_OK;
}

static enum import_aim chosen_aim(void)
{
    if (options.link)
        return options.share ? AIM_LINK_AND_SHARE : AIM_LINK;
    return options.clean ? AIM_CLEAN : AIM_COPY;
}

static bool is_chosen(const struct client *client)
{
    FOR_EACH(name, &options.from)
        if (client == client_named(*name))
            return true;
    return options.from.count == 0;
}

static found_list read_clients_files(const found_list *located)
{
    found_list found = {0};
    FOR_EACH(file, located)
        if (is_chosen(file->client)) {
            found_read(file);
            *VECTOR_ADD(&found) = *file;
        }
    return found;
}

static struct found_file *located_at(const found_list *list, const char *real_path)
{
    FOR_EACH(file, list)
        if (!file->is_backup && strcmp(file->real_path, real_path) == 0)
            return file;
    return NULL;
}

/* A client's user-level file is that, however it is named, and brings its backups along. */
static found_list read_named_files(const struct config_edit *config, const found_list *located)
{
    found_list found = {0};
    FOR_EACH(argument, &config->invocation->arguments) {
        struct file named = {argument_path(config->invocation, *argument)};
        const char *path = named.path;
        files_locate(config->result->files, path, &named);
        if (located_at(&found, named.path))
            continue;
        const struct found_file *known = located_at(located, named.path);
        struct found_file file = known ? *known : (struct found_file){path, named.path};
        found_read(&file);
        *VECTOR_ADD(&found) = file;
        FOR_EACH(backup, located)
            if (known && backup->is_backup && backup->client == known->client)
                *VECTOR_ADD(&found) = *backup;
    }
    return found;
}

static bool is_source(const struct config_edit *config, const struct found_file *file)
{
    FOR_EACH(source, &config->result->inputs.sources)
        if (strcmp(source->real_path ? source->real_path : source->path, file->real_path) == 0)
            return true;
    return false;
}

static found_list gather(const struct config_edit *config)
{
    const found_list located = found_locate(&config->invocation->process, config->result->files);
    const found_list all = config->invocation->arguments.count > 0
                               ? read_named_files(config, &located)
                               : read_clients_files(&located);
    found_list found = {0};
    FOR_EACH(file, &all) {
        file->is_source = is_source(config, file);
        const bool may_change =
            options.link ? file->place != NULL : options.clean && client_is_served(file->client);
        if (file->is_source && !may_change)
            say("%s is one of mcpconf's sources already.", config_label(config, file->path));
        else
            *VECTOR_ADD(&found) = *file;
    }
    return found;
}

static bool changes_anything(struct import *import)
{
    FOR_EACH(file, &import->found)
        if (import->plan.aim != AIM_COPY && found_count_changed(file) > 0)
            return true;
    return saved_is_changed(import->config.own) || saved_is_changed(import->config.main);
}

/* Whoever moves their tokens into a manager wants the next profile's there too. */
static bool keep_store(struct import *import)
{
    struct config_edit *config = &import->config;
    if (!options.link || !import->store || node_get(edit_root(config->own), "store") ||
        node_get(edit_root(config->main), "store"))
        return false;
    edit_put(config->own, NAMES("store"), json_string(import->store->name));
    return true;
}

static enum exit_status carry_out(struct import *import)
{
    if (importing_commit(&import->config, &import->plan, import->store) != STATUS_OK)
        return STATUS_FAILED;
    if (import->plan.aim == AIM_COPY) {
        say("Done. The clients' files are as they were; --link makes their entries call mcpconf.");
        return STATUS_OK;
    }
    if (!move_in(&import->config, &import->plan, &import->found))
        return complain("the servers are imported, but some entries are still as they were");
    say(options.clean ? "Done. Next: mcpconf shims"
                      : "Done. Restart any client that is running; `mcpconf eject` undoes this.");
    return STATUS_OK;
}

static enum exit_status command_import(const struct invocation *invocation)
{
    struct import import = {.plan = {chosen_aim(), .forgets = options.again}};
    struct config_edit *config = &import.config;
    if (check_options(invocation) != STATUS_OK || !secret_store_named(options.store, &import.store))
        return STATUS_USAGE;
    /* A question may stand for hours, so the lock is taken only once it is answered. */
    const unsigned lock = options.dry_run ? 0 : options.yes ? CONFIG_TO_EDIT : CONFIG_TO_ASK;
    if (!config_open(invocation, CONFIG_MAKES_PROFILE | lock, config) ||
        !secret_store_choose(config, options.store, &import.store))
        return STATUS_FAILED;
    import.found = gather(config);
    const bool keeps_store = keep_store(&import);
    if (!importing_prepare(config, &import.plan, &import.found, import.store))
        return STATUS_FAILED;

    const size_t unreadable = report_unreadable(config, &import.found);
    report_servers(config, &import.plan);
    importing_tell_of_secrets(config, &import.plan, import.store);
    if (keeps_store)
        say("Later secrets and logins go to %s too.", import.store->name);
    report_files(config, &import.plan, &import.found);
    if (report_shared(&import.plan, &import.found) == 0 && !changes_anything(&import)) {
        say("There is nothing new to import.");
        /* An earlier run may have been killed before it had noted the entries that stay. */
        if (options.link && lock == CONFIG_TO_EDIT && !move_in(config, &import.plan, &import.found))
            return STATUS_FAILED;
        return unreadable > 0 && invocation->arguments.count > 0 ? STATUS_FAILED : STATUS_OK;
    }
    if (options.dry_run) {
        say("That is the plan. Nothing was changed.");
        return STATUS_OK;
    }
    return options.yes || (ask_to_go_ahead() && config_lock_late(config)) ? carry_out(&import)
                                                                          : STATUS_FAILED;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"from", .list = &options.from, .complete = complete_any_client},
    {"dry-run", .on = &options.dry_run},
    {"yes", 'y', .on = &options.yes},
    {"link", .on = &options.link},
    {"share", .on = &options.share},
    {"clean", .on = &options.clean},
    {"again", .on = &options.again},
    {0},
};

const struct command import_command = {
    .name = "import",
    .synopsis = "[--link [--share] | --clean] [--from CLIENT]... [--again] [--dry-run] [--yes] "
                "[--profile NAME] [--store STORE] [FILE...]",
    .summary = "gather every client's servers, with their tokens in a store",
    .run = command_import,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
};
