/*
 * An import saves the secrets first, then our own files, and only then the clients'. So whenever it
 * is killed, each token is still somewhere, and a second run can finish.
 */

#include "cli/commands/command_table.h"
#include "cli/edit/importing.h"
#include "cli/link/links.h"
#include "cli/prompt.h"
#include "core/clients/known_clients.h"

static struct {
    const char *store;
    string_list from;
    bool dry_run, yes, clean, link, share, again;
} options;

/* What is imported into one profile. */
struct import {
    struct config_edit *config;
    bool keeps_store;
    struct arena_mark before_plan;
    struct import_plan plan;
};

static void check_options(const struct invocation *invocation)
{
    FOR_EACH(name, &options.from)
        if (!client_argument(*name))
            arena_abandon(STATUS_USAGE);
    if (options.link && options.clean)
        die_of_usage("--link keeps the entries and --clean takes them out; choose one");
    if (options.share && !options.link)
        die_of_usage("--share goes with --link; without that, every client gets every server");
    if (options.from.count > 0 && invocation->arguments.count > 0)
        die_of_usage("name either files or, with --from, clients");
}

static void add_file(const struct config_edit *config, found_list *found, struct found_file file)
{
    if (file.is_backup || found_at(found, file.real_path))
        return;
    found_read(&file);
    FOR_EACH(source, &config->result->inputs.sources)
        file.is_source |=
            strings_equal(source->real_path ? source->real_path : source->path, file.real_path);
    const bool may_change =
        options.link ? file.place != NULL : options.clean && client_is_served(file.client);
    if (file.is_source && !may_change)
        say("%s is one of mcpconf's sources already.", config_label(config, file.path));
    else
        *VECTOR_ADD(found) = file;
}

/* Reads the files to import. One that is named by any path is still known as a client's own. */
static found_list gather(const struct config_edit *config)
{
    const struct invocation *invocation = config->invocation;
    const found_list located = found_locate_for(NULL, &invocation->process, config->result->files);
    found_list found = {0};
    FOR_EACH(argument, &invocation->arguments) {
        const char *path = argument_path(invocation, *argument);
        const struct found_file named = {path, folder_canonical(path, config->result->files)};
        const struct found_file *known = found_at(&located, named.real_path);
        add_file(config, &found, known && !known->is_backup ? *known : named);
    }
    FOR_EACH(file, &located)
        if (invocation->arguments.count == 0 &&
            (options.from.count == 0 || string_list_has(&options.from, file->client->name)))
            add_file(config, &found, *file);
    return found;
}

/*
 * Plans the entries whose `profile` is this one. Planning writes into them, so it works on copies
 * and can be done again.
 */
static struct import *prepare(struct config_edit *config, const found_list *all,
                              const char *profile)
{
    const enum import_aim aim = options.share   ? AIM_LINK_AND_SHARE
                                : options.link  ? AIM_LINK
                                : options.clean ? AIM_CLEAN
                                                : AIM_COPY;
    struct import *import = arena_alloc(sizeof *import);
    import->config =
        profile ? config_open_profile(config->invocation, profile, CONFIG_MAKES_PROFILE) : config;
    import->plan =
        (struct import_plan){aim, .forgets = options.again, .is_for_projects = profile != NULL};
    found_list found = {0};
    FOR_EACH(file, all) {
        struct found_file *copy = VECTOR_ADD(&found);
        *copy = *file;
        copy->servers.count = 0;
        /* What is wrong with the file is told once, with the first plan. */
        if (profile)
            *copy = (struct found_file){file->path, file->real_path, file->client,
                                        .place = file->place, .root = file->root};
        FOR_EACH(server, &file->servers)
            if (strings_equal(server->profile, profile))
                *VECTOR_ADD(&copy->servers) = *server;
    }
    config = import->config;
    die_on(store_for_new(config, options.store, &import->plan.store));
    import->before_plan = arena_mark();
    /* Whoever moves their tokens into a manager wants the next profile's there too. */
    import->keeps_store = options.link && import->plan.store &&
                          !node_get(edit_root(config->own), "store") &&
                          !node_get(edit_root(config->main), "store");
    if (import->keeps_store)
        edit_put(config->own, NAMES("store"), json_string(import->plan.store->name));
    importing_prepare(config, &import->plan, &found);
    return import;
}

/* Returns whether the plan changes anything. */
static bool show(const struct import *import)
{
    const bool has_changes = report_plan(import->config, &import->plan);
    if (import->keeps_store)
        say("Later secrets and logins go to %s too.", import->plan.store->name);
    return has_changes;
}

/* moves_of() rewinds the arena, which also drops a lock that was taken after the question. */
static void change_clients_files(const struct import *import)
{
    const struct config_edit *config = import->config;
    const struct moves moves = moves_of(&import->plan, import->before_plan);
    if (!options.yes && !import->plan.is_for_projects)
        config_lock(config);
    if (!links_move_in(config->invocation, &config->state, &moves))
        die("the servers are imported, but some entries are still as they were");
}

static void carry_out(const struct import *import)
{
    importing_commit(import->config, &import->plan);
    if (import->plan.aim != AIM_COPY)
        change_clients_files(import);
}

static enum exit_status command_import(const struct invocation *invocation)
{
    check_options(invocation);
    /* A question may stand for hours, so the lock is taken only once it is answered. */
    const unsigned lock = options.dry_run ? 0 : options.yes ? CONFIG_TO_EDIT : CONFIG_TO_ASK;
    struct config_edit *config = config_open(invocation, CONFIG_MAKES_PROFILE | lock);
    const found_list all = gather(config);
    string_list others = {0};
    FOR_EACH(file, &all)
        FOR_EACH(server, &file->servers) {
            server->profile = other_profile_of(config->result, file, server);
            if (server->profile && !string_list_has(&others, server->profile))
                string_list_add(&others, server->profile);
        }
    const struct import *import = prepare(config, &all, NULL);
    const size_t unreadable = report_unreadable(config, &import->plan);
    bool has_changes = show(import);
    FOR_EACH(profile, &others) {
        say("For the projects of the profile %s:", *profile);
        const struct import *next = prepare(config, &all, *profile);
        report_unreadable(config, &next->plan);
        has_changes |= show(next);
    }
    if (!has_changes) {
        say("There is nothing new to import.");
        /* An earlier run may have been killed before it had noted the entries that stay. */
        if (options.link && lock == CONFIG_TO_EDIT)
            change_clients_files(import);
        return unreadable > 0 && invocation->arguments.count > 0 ? STATUS_FAILED : STATUS_OK;
    }
    if (options.dry_run) {
        say("That is the plan. Nothing was changed.");
        return STATUS_OK;
    }
    if (!options.yes) {
        require_go_ahead();
        config_lock_late(config);
    }
    carry_out(import);
    /*
     * Each plan edits the home folder's mcpconf.yaml, so it is made anew after the last is saved.
     */
    FOR_EACH(profile, &others)
        carry_out(prepare(config, &all, *profile));
    say(options.link    ? "Done. Restart any client that is running; `mcpconf eject` undoes this."
        : options.clean ? "Done. Next: mcpconf shims"
                        : "Done. The clients' files are as they were; --link makes their entries "
                          "call mcpconf.");
    return STATUS_OK;
}

void import_unlinked_remotes(const struct invocation *given)
{
    options.link = options.yes = true;
    const struct invocation bare = {given->process, given->program};
    struct config_edit *config = config_open_profile(&bare, "default", CONFIG_TO_EDIT);
    const found_list all = gather(config);
    found_list linked = {0};
    FOR_EACH(file, &all) {
        const struct link_record *record = link_record_of(&given->process, file);
        size_t remote = 0;
        FOR_EACH(server, &file->servers)
            if (!server->problem && !server->is_ours && !server->folder &&
                resolve_alone(config->result, server->entry).transport != TRANSPORT_STDIO)
                file->servers.items[remote++] = *server;
        file->servers.count = remote;
        if (record->is_linked && !record->fixed_profile)
            *VECTOR_ADD(&linked) = *file;
    }
    const struct import *import = prepare(config, &linked, NULL);
    bool has_changes = saved_is_changed(config->main);
    FOR_EACH(file, &import->plan.found)
        FOR_EACH(server, &file->servers)
            has_changes |= found_is_changed(server);
    if (has_changes) {
        say("Accounts now differ by folder, so the remote entries that were left are linked too.");
        show(import);
        carry_out(import);
    }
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
    .run = command_import,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
};
