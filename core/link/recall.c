#include "core/link/recall.h"

struct recall recall_begin(struct import_plan *plan, const found_list *found)
{
    struct recall recall = {plan};
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            table_put(&recall.present, text_of(found_digest(server)), server);
    return recall;
}

/* A client's entry stays itself in a copy of its file, but each repository has its own. */
static const char *key_of(const struct imported_entry *imported)
{
    const struct found_file *file = imported->file;
    const bool is_users = file->place || (file->client && !found_is_project_file(file));
    return format("%s %s", is_users ? file->client->name : printable(file->real_path),
                  found_key(imported->server));
}

static import_record_list records_of(const struct recall *recall,
                                     const struct imported_entry *imported)
{
    const struct import_plan *plan = recall->plan;
    return plan->keeps_names || plan->forgets
               ? (import_record_list){0}
               : import_history_find(&plan->history, key_of(imported));
}

struct planned_server *recall_server(const struct recall *recall, struct imported_entry *imported)
{
    const import_record_list records = records_of(recall, imported);
    FOR_EACH(record, &records)
        if (strcmp(record->digest, found_digest(imported->server)) == 0)
            imported->record = record;
    struct planned_server *server =
        imported->record
            ? plan_server_named(recall->plan, imported->folder, imported->record->server)
            : NULL;
    return server && server->existing ? server : NULL;
}

const char *recall_why_not_again(const struct recall *recall, const struct imported_entry *imported)
{
    if (imported->record)
        return format("it was imported as \"%s\", which is gone or unusable; --again takes it anew",
                      imported->record->server);
    const import_record_list records = records_of(recall, imported);
    FOR_EACH(record, &records) {
        const struct planned_server *server =
            plan_server_named(recall->plan, imported->folder, record->server);
        if (server && !server->entry && !table_get(&recall->present, text_of(record->digest)))
            return format("it has changed since it was imported as \"%s\"; `mcpconf rm` that to "
                          "take the new one, or add --again to have both",
                          server->name);
    }
    return NULL;
}

const char *recall_secret_name(const struct imported_entry *imported, size_t index)
{
    const struct import_record *record = imported->record;
    return record && record->secrets.count == imported->literal_secrets.count
               ? record->secrets.items[index]
               : NULL;
}

void recall_remember(const struct recall *recall, const struct imported_entry *imported)
{
    const struct found_server *found = imported->server;
    const bool is_known =
        imported->record && strcmp(imported->record->server, found->own_name) == 0;
    if (!recall->plan->keeps_names && !is_known)
        import_history_add(
            &recall->plan->history, key_of(imported),
            (struct import_record){found_digest(found), found->own_name, found->secrets});
}
