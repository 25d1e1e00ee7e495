/* The order is what keeps it safe: secrets, then our own files, and only then the clients'. */
#include <unistd.h>

#include "cli/columns.h"
#include "cli/commands/table.h"
#include "cli/edit/clean.h"
#include "cli/edit/importing.h"
#include "core/base/path.h"

static struct {
    const char *store;
    bool dry_run, yes, clean;
} options;

struct import {
    struct config_edit config;
    const struct manager *store;
    found_list found;
    struct import_plan plan;
};

static bool is_source(const struct config_edit *config, const struct found_file *file)
{
    FOR_EACH(source, &config->result->inputs.sources)
        if (strcmp(source->real_path ? source->real_path : source->path, file->real_path) == 0)
            return true;
    return false;
}

static void gather(struct import *import)
{
    const struct invocation *invocation = import->config.invocation;
    struct files *files = import->config.result->files;
    found_list all = invocation->arguments.count > 0 ? (found_list){0}
                                                     : found_in_home(&invocation->process, files);
    FOR_EACH(argument, &invocation->arguments) {
        const struct found_file file =
            found_in_file(argument_path(invocation, *argument), NULL, (struct text){0}, files);
        *VECTOR_ADD(&all) = file;
    }
    FOR_EACH(file, &all) {
        file->is_source = is_source(&import->config, file);
        if (file->is_source && !(options.clean && client_is_served(file->client)))
            say("%s is one of mcpconf's sources already.",
                config_label(&import->config, file->path));
        else
            *VECTOR_ADD(&import->found) = *file;
    }
}

static const char *origins_of(const struct import *import, const struct planned_server *server)
{
    string_list origins = {0};
    FOR_EACH(imported, &server->from) {
        const struct entry *entry = imported->server->entry;
        const char *whose = imported->file->client
                                ? imported->file->client->name
                                : config_label(&import->config, imported->file->path);
        string_list_add(&origins, text_is(entry->name, server->name)
                                      ? whose
                                      : format("%s (as %s)", whose, entry->label));
    }
    return join(&origins, ", ");
}

/* Returns how many are new. */
static size_t show_servers(const struct import *import)
{
    struct columns table = {0};
    size_t count = 0;
    FOR_EACH(server, &import->plan.servers) {
        if (server->from.count == 0)
            continue;
        count += server->entry != NULL;
        const char *remark = !server->entry ? "there already" : server->is_off ? "disabled" : "";
        const char *folder =
            server->folder ? format("in %s", config_label(&import->config, server->folder)) : "";
        columns_add(&table, server->entry ? TONE_PLAIN : TONE_DIM,
                    NAMES(format("  %s", server->name),
                          format("from %s", origins_of(import, server)),
                          format("%s%s%s", folder, folder[0] && remark[0] ? ", " : "", remark)));
    }
    if (table.rows.count > 0)
        say("Servers, to %s:", config_label(&import->config, import->config.own->path));
    columns_print(&table);
    return count;
}

/* Returns how many files cannot be read. */
static size_t show_skipped(const struct import *import)
{
    size_t unreadable = 0;
    FOR_EACH(file, &import->found) {
        const char *label = config_label(&import->config, file->path);
        if (file->is_backup)
            continue;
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
            else if (server->stays_because)
                say("\"%s\" stays in %s too: %s.", server->entry->label, label,
                    server->stays_because);
    }
    return unreadable;
}

static const char *way_back(const struct client *client)
{
    return client->linked_file ? format("mcpconf link %s DIR", client->name) : "mcpconf shims";
}

/* Returns how many files would change. */
static size_t show_cleaning(const struct import *import)
{
    size_t count = 0;
    FOR_EACH(file, &import->found) {
        const char *label = config_label(&import->config, file->path);
        const size_t leaving = clean_count(file);
        count += leaving > 0;
        if (leaving > 0)
            say("Taken out of %s and its backups; %s gets them by `%s`.", label, file->client->name,
                way_back(file->client));
        else if (!client_is_served(file->client) && file->servers.count > 0)
            say("%s stays as it is, with any token in it: mcpconf cannot serve its client.", label);
    }
    return count;
}

static bool is_confirmed(void)
{
    if (options.yes)
        return true;
    if (!isatty(STDIN_FILENO)) {
        complain("there is no terminal to ask in, so nothing was changed; add --yes");
        return false;
    }
    char answer[16] = "";
    fflush(stdout);
    fputs("Go ahead? [y/N] ", stderr);
    const bool is_yes =
        fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
    if (!is_yes)
        tell("Nothing was changed.");
    return is_yes;
}

static enum exit_status carry_out(struct import *import)
{
    if (importing_commit(&import->config, &import->plan, import->store) != STATUS_OK)
        return STATUS_FAILED;
    if (options.clean && !clean_files(&import->found))
        return complain("the servers are imported, but some are still in their clients' files");
    say(options.clean
            ? "Done. Next: mcpconf shims"
            : "Done. The clients' files are as they were; --clean takes the servers out of them.");
    return STATUS_OK;
}

static enum exit_status command_import(const struct invocation *invocation)
{
    struct import import = {0};
    if (!secret_store_named(options.store, &import.store))
        return STATUS_USAGE;
    if (!config_open(invocation, CONFIG_MAKES_PROFILE | (options.dry_run ? 0 : CONFIG_TO_EDIT),
                     &import.config) ||
        !secret_store_choose(&import.config, options.store, &import.store))
        return STATUS_FAILED;
    gather(&import);
    if (!importing_prepare(&import.config, &import.plan, &import.found, import.store))
        return STATUS_FAILED;

    const size_t unreadable = show_skipped(&import);
    size_t changes = show_servers(&import) + saved_is_changed(import.config.main);
    importing_tell_of_secrets(&import.config, &import.plan, import.store);
    changes += options.clean ? show_cleaning(&import) : 0;
    if (changes == 0 || options.dry_run) {
        say(changes == 0 ? "There is nothing new to import."
                         : "That is the plan. Nothing was changed.");
        return changes == 0 && unreadable > 0 && invocation->arguments.count > 0 ? STATUS_FAILED
                                                                                 : STATUS_OK;
    }
    return is_confirmed() ? carry_out(&import) : STATUS_FAILED;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"dry-run", .on = &options.dry_run},
    {"yes", 'y', .on = &options.yes},
    {"clean", .on = &options.clean},
    {0},
};

const struct command import_command = {
    .name = "import",
    .synopsis = "[--dry-run] [--yes] [--clean] [--profile NAME] [--store STORE] [FILE...]",
    .summary = "gather every client's servers, with their tokens in a store",
    .run = command_import,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
};
