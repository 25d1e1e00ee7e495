#include "cli/edit/clean.h"

#include "core/import/compare.h"

static bool is_same_folder(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* By what it is, so that it holds for a backup, and for a file that was written again meanwhile. */
static bool should_remove(const struct import_plan *plan, const struct found_file *file,
                          const struct found_server *server)
{
    if (!client_is_served(file->client) || server->problem || !server->path)
        return false;
    const json_t *identity = server_identity(&plan->comparison, server->entry);
    FOR_EACH(planned, &plan->servers)
        FOR_EACH(imported, &planned->from) {
            const struct found_server *original = imported->server;
            const bool is_original = file->is_backup
                                         ? imported->file->client == file->client
                                         : strcmp(imported->file->path, file->path) == 0;
            if (is_original && !original->stays_because &&
                text_equals(original->entry->name, server->entry->name) &&
                is_same_folder(original->folder, server->folder) &&
                (file->is_backup || json_equal(identity, planned->identity)))
                return true;
        }
    return false;
}

size_t clean_count(const struct import_plan *plan, const struct found_file *file)
{
    size_t count = 0;
    FOR_EACH(server, &file->servers)
        count += should_remove(plan, file, server);
    return count;
}

/* Read afresh, since a running client may have rewritten it while the user read the plan. */
bool clean_file(const struct import_plan *plan, const struct found_file *found)
{
    if (clean_count(plan, found) == 0)
        return true;
    struct saved_file file = saved_open(found->path);
    struct found_file now =
        found_in_file(found->path, found->client, file.bytes, &(struct files){0});
    now.is_backup = found->is_backup;
    if (now.fault.cause)
        file.fault = now.fault;
    FOR_EACH(server, &now.servers)
        if (should_remove(plan, &now, server))
            edit_remove(&file, server->path);
    const struct fault fault = saved_write(&file);
    if (fault.cause)
        complain_of_file(file.path, fault);
    return !fault.cause;
}
