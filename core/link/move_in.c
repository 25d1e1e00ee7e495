#include "core/link/move_in.h"

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/edit/draft.h"
#include "core/link/entry_keys.h"
#include "core/link/original.h"
#include "core/link/update.h"

struct mover {
    struct client_config *config;
    const struct moving *moving;
    struct draft *found; /* the file as `import` read it */
    struct originals originals;
    path_list touched;
};

/* A comment goes into the record with its entry, so one that may hold a token stays in the file. */
static bool may_hold_secret(struct text comment)
{
    struct marked_text marked = {0};
    marked_text_add(&marked, comment, EXPOSURE_UNDECIDED);
    if (!text_is_utf8(comment) || !text_equals(literals_mask(&marked, NULL), comment))
        return true;
    while (comment.size > 0) {
        const struct text word = {comment.data, text_span(comment, ASCII_WORD "-")};
        if (word.size > 0 && name_is_secret(word, SUSPECT_WIDELY))
            return true;
        comment = text_after(comment, word.size > 0 ? word.size : 1);
    }
    return false;
}

static bool is_as_found(const struct mover *mover, const char *const *path, const json_t *entry)
{
    const struct draft *found = draft_at(mover->found, path);
    return found && json_equal(node_to_json(found->value, NULL, NULL), entry);
}

static const char *folder_of(const struct found_server *found)
{
    return found->folder && path_is_absolute(found->folder)
               ? folder_canonical(found->folder, &(struct files){0})
               : found->folder;
}

static struct recorded_entry *record_move(struct mover *mover, const struct found_server *found,
                                          const char *const *path)
{
    struct client_config *config = mover->config;
    const struct recorded_entry *former = client_config_recorded(config, path);
    /* Its patch would put a second entry of that name beside this one. */
    if (former && former->state == ENTRY_WAS_CLEANED)
        json_array_clear(config->record->undo);
    struct recorded_entry *entry = client_config_record(config, path, found->own_name);
    entry->profile = mover->moving->profile;
    entry->folder = folder_of(found);
    *VECTOR_ADD(&mover->touched) = path;
    return entry;
}

static void move_entry(struct mover *mover, const struct found_server *found,
                       const char *const *path, json_t *keys)
{
    struct client_config *config = mover->config;
    const struct client *client = config->client;
    const bool cleans = mover->moving->cleans;
    const struct offer offer =
        catalog_offer(&config->home->catalog, client, found->own_name, folder_of(found));
    if (!offer.first) {
        string_list_add(&config->remarks, format("\"%s\" stays: %s does not get it from mcpconf",
                                                 path_last(path), client->name));
        return;
    }
    const bool is_direct = found->needs_no_bridge;
    const struct recorded_entry *known = client_config_recorded(config, path);
    if (is_direct && (config->record->is_backup || (known && entry_is_intact(config, known))))
        return;
    struct recorded_entry *entry = record_move(mover, found, path);
    entry_note_offer(entry, client, &offer);
    entry->state = cleans ? ENTRY_WAS_CLEANED : is_direct ? ENTRY_IS_DIRECT : ENTRY_CALLS_EXEC;
    if (is_direct) {
        entry->direct_keys = start_keys_digest(client, keys);
        return;
    }
    entry->was_cleaned = cleans;
    entry->original_of = entry->definition;
    entry->original = original_of(&mover->originals, config, path,
                                  definition_for(&offer.definitions, entry->profile),
                                  cleans ? keys : start_keys_of(client, keys));
    client_config_put(config, path,
                      cleans ? NULL
                             : with_start_keys(client, keys, exec_keys(config, &offer, keys)));
}

static void try_move(struct mover *mover, const struct found_server *found)
{
    struct client_config *config = mover->config;
    const char *const *path = found->path;
    if (!path)
        path = client_config_path_for(config, text_string(found->entry->name));
    json_t *keys = client_config_entry(config, path);
    if (!keys || exec_call_in(node_from_json(keys), &(struct exec_call){0}))
        return;
    if (config->record->is_backup || is_as_found(mover, path, keys))
        move_entry(mover, found, path, keys);
    else
        string_list_add(&config->remarks,
                        format("\"%s\" has changed meanwhile, and stays; run this "
                               "command again",
                               path_last(path)));
}

bool is_to_move(const struct found_server *server)
{
    return found_is_changed(server) || (server->own_name && server->needs_no_bridge);
}

void config_move(struct client_config *config, const struct found_file *found,
                 const struct moving *moving)
{
    const struct result *profile = catalog_profile(&config->home->catalog, moving->profile);
    if (!profile || config->file.fault.cause)
        return;
    struct mover mover = {config, moving, draft_of(found->root), {&profile->inputs}};
    FOR_EACH(secret, &moving->extractor->secrets)
        if (secret->value.data)
            table_put(&mover.originals.values, text_of(secret->name), &secret->value);
    if (moving->cleans)
        config->file.keeps_comment = may_hold_secret;
    FOR_EACH(server, &found->servers)
        if (is_to_move(server))
            try_move(&mover, server);
    client_config_end_pass(config, &mover.touched, originals_finder(&mover.originals),
                           moving->profile);
    if (moving->cleans || config->record->is_backup)
        return;
    config->record->is_linked = true;
    config_leave_out_others(config);
}
