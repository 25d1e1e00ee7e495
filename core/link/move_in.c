#include "core/link/move_in.h"

#include "core/base/json.h"
#include "core/edit/draft.h"
#include "core/link/convert.h"
#include "core/link/entry_keys.h"

static json_t *file_to_json(const struct import_plan *plan, const struct found_file *file)
{
    const struct result *result = &plan->comparison;
    struct draft *root = draft_of(file->root);
    json_t *entries = json_array();
    bool has_links = false;
    FOR_EACH(server, &file->servers) {
        has_links |= server->is_ours || found_is_to_move(server);
        const char *const *path = server->path ? server->path
                                               : entry_path_for(file->client, file->root,
                                                                text_string(server->entry->name));
        const struct draft *written = found_is_to_move(server) ? draft_at(root, path) : NULL;
        if (written)
            json_array_append(
                entries, json_pack("{so ss ss* sb ss}", "path", key_path_to_json(path), "server",
                                   server->own_name, "folder", server->folder, "has_plain_url",
                                   server->has_plain_url, "digest", entry_digest(written->value)));
    }
    return json_pack("{so ss sb sb sb so}", "path", json_from_label(file->path), "client",
                     file->client->name, "has_backups", file->place != NULL, "is_one_account",
                     found_is_one_account(file, result), "has_links", has_links, "entries",
                     entries);
}

struct moves moves_of(const struct import_plan *plan, struct arena_mark mark)
{
    json_t *files = json_array(), *secrets = json_array();
    FOR_EACH(file, &plan->found)
        if (file->client && file->servers.count > 0)
            json_array_append(files, file_to_json(plan, file));
    const struct table *names = &plan->extractor.name_of_value;
    for (void *at = table_first(names); at; at = table_next(names, at))
        json_array_append(secrets,
                          json_pack("[os]", json_from_text(table_key(at)), table_value(at)));
    const json_t *kept = json_rewind_keeping(mark, json_pack("[oo]", files, secrets));
    struct moves moves = {plan->aim, plan->comparison.inputs.profile.name, json_array_get(kept, 0),
                          .values = json_object()};
    FOR_EACH_JSON(secret, json_array_get(kept, 1)) {
        const char *name = json_string_value(json_array_get(secret.value, 1));
        table_put(&moves.name_of_value, json_text(json_array_get(secret.value, 0)), name);
        json_object_set(moves.values, name, json_array_get(secret.value, 0));
    }
    return moves;
}

/*
 * `import --clean` moves an entry's comments into the record, so one that may hold a secret must
 * stay in the file.
 */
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

static bool holds_secret(const struct linked_file *file, json_t *template)
{
    json_t *keys = template_keys_filled(template, (struct template_values){NULL, "${%s}"});
    return keys_have_literal_secret(file->home->request, file->client, keys);
}

/*
 * The entry's template. A secret that the profile lacks, such as an older token in a backup, must
 * not go into the record. The template then has only the start keys, or is NULL if those hold it.
 */
static json_t *original_keys(const struct linked_file *file, struct imported_secrets *secrets,
                             const struct node *entry, const struct definition *definition,
                             bool cleans)
{
    json_t *keys = template_of_entry(secrets, definition, entry);
    if (!holds_secret(file, keys))
        return keys;
    keys = start_keys_of(file->client, keys);
    const bool has_secret = holds_secret(file, keys);
    secrets->is_file_unfit |= has_secret || cleans;
    return has_secret ? NULL : keys;
}

/* Records the entry's original, and changes the entry. Returns why it must stay, or NULL. */
static const char *move_entry(struct linked_file *file, const struct file_move *move,
                              struct imported_secrets *secrets, const char *const *path,
                              const json_t *planned)
{
    static const char not_given[] = "its client does not get it from mcpconf";
    const bool is_backup = file->record->is_backup, cleans = move->moves->aim == AIM_CLEAN;
    const struct node *node = edit_intended(&file->saved, path);
    const struct recorded_entry *known = linked_file_recorded(file, path);
    if (!node_is(node, NODE_MAP) || exec_call_in(node, &(struct exec_call){0}) ||
        (says(planned, "has_plain_url") && (is_backup || (known && known->last.is_in_file))))
        return NULL;
    if (!is_backup && !strings_equal(entry_digest(node), json_member_string(planned, "digest")))
        return "it has changed meanwhile; run this command again";

    const char *server = json_member_string(planned, "server");
    const char *folder = real_folder(json_member_string(planned, "folder"));
    const struct arena_mark mark = arena_mark();
    const struct definition *definition = definition_named(move->servers, server, folder);
    if (!definition)
        return not_given;
    json_t *keys = original_keys(file, secrets, node, definition, cleans);
    const json_t *kept = json_rewind_keeping(mark, json_pack("[so*]", definition->digest, keys));
    const struct original original = {path, move->moves->profile,
                                      json_string_value(json_array_get(kept, 0)),
                                      json_array_get(kept, 1), cleans};
    const struct wanted_entry wanted =
        wanted_entry(&move->wanted, server, folder, original.definition);
    if (!wanted.settings)
        return not_given;
    template_note_secrets(secrets, original.keys, node);
    struct recorded_entry *entry = linked_file_record(file, path, server, folder);
    entry->original = arena_copy(&original, sizeof original);
    update_take_entry(file, entry, &wanted);
    return NULL;
}

void move_in(struct linked_file *file, const struct file_move *move)
{
    const struct moves *moves = move->moves;
    if (file->saved.fault.cause)
        return;
    struct imported_secrets secrets = {&move->servers->result->inputs, moves->values,
                                       text_end(file->saved.plain) == text_end(file->saved.bytes),
                                       &file->secrets};
    if (says(move->planned, "is_one_account"))
        file->record->fixed_profile = moves->profile;
    if (moves->aim == AIM_CLEAN)
        file->saved.keeps_comment = may_hold_secret;
    FOR_EACH_JSON(entry, json_object_get(move->planned, "entries")) {
        const char *const *path = key_path_from_json(json_object_get(entry.value, "path"));
        const char *reason = move_entry(file, move, &secrets, path, entry.value);
        if (reason)
            linked_file_remark(file, "\"%s\" stays: %s", key_path_last(path), reason);
    }
    file->is_layout_unsafe = secrets.is_file_unfit;
    linked_file_end_pass(file, moves->profile);
    if (moves->aim == AIM_CLEAN || file->record->is_backup)
        return;
    file->record->is_linked = true;
    update_leave_out_others(file, &move->wanted);
}
