#include "cli/edit/clean.h"

#include "cli/edit/config_edit.h"

/*
 * `digests` has those of the imported entries, by found_key(). A running client may have changed an
 * entry since, and then it stays. In a backup the name is enough: an older version may hold a
 * token.
 */
static void remove_imported(struct saved_file *file, const struct found_file *found,
                            const struct table *digests)
{
    struct found_file now = {found->path, found->real_path, found->client, .root = edit_root(file)};
    if (now.root)
        found_add_servers(&now, &(struct files){0});
    FOR_EACH(server, &now.servers) {
        const char *digest = table_get(digests, text_of(found_key(server)));
        if (digest && server->path &&
            (found->is_backup || strcmp(digest, found_digest(server)) == 0))
            edit_remove(file, server->path);
    }
}

static bool clean_file(const struct found_file *found, const struct table *digests)
{
    /* There may be many files of many megabytes. */
    const struct arena_mark mark = arena_mark();
    struct saved_file file = saved_open(found->path);
    const bool is_of_no_use = found->is_backup && !edit_root(&file);
    remove_imported(&file, found, digests);
    const struct fault fault = is_of_no_use ? (struct fault){0} : saved_write(&file);
    if (fault.cause)
        complain_of_file(file.path, fault);
    arena_rewind(mark);
    return !fault.cause;
}

/* The original goes last, and only if its backups are clean: it tells a second run what to remove.
 */
static bool clean_with_backups(const found_list *found, const struct found_file *original)
{
    struct table digests = {0};
    FOR_EACH(server, &original->servers)
        if (found_is_changed(server))
            table_put(&digests, text_of(found_key(server)), found_digest(server));
    bool is_clean = true;
    FOR_EACH(file, found)
        if (file->is_backup && file->client == original->client)
            is_clean &= clean_file(file, &digests);
    return is_clean && clean_file(original, &digests);
}

bool clean_files(const found_list *found)
{
    bool is_clean = true;
    FOR_EACH(file, found)
        if (found_count_changed(file) > 0)
            is_clean &= clean_with_backups(found, file);
    return is_clean;
}
