#include "core/link/staying.h"

#include "core/clients/route.h"

static const char *login_in_entry(const struct client *client, const struct entry *entry)
{
    const struct node *login = node_or_empty(node_get(entry->written, "oauth"));
    return client->user_entry.holds_tokens && login->members.count > 0
               ? "it holds its client's login"
               : NULL;
}

static bool leaves_transport_open(const struct client *client, const struct entry *entry)
{
    return client->tries_both_transports && node_get(entry->written, "url") &&
           !node_get(entry->written, "type");
}

static const char *first_lost_setting(const struct client *client, const struct server *resolved)
{
    FOR_EACH(part, &resolved->parts)
        if (!client_takes_part(client, part) && !text_is(part->value->key, "envFile"))
            return format("mcpconf cannot give its \"%s\" back", part_label(part));
    return NULL;
}

/* Codex fails on a profile that changes a server which is not there. */
static const char *change_elsewhere(const found_list *found, const struct imported_entry *imported)
{
    FOR_EACH(file, found) {
        if (file->client != imported->client || file == imported->file)
            continue;
        FOR_EACH(other, &file->servers)
            if (other->problem && text_equals(other->entry->name, imported->server->entry->name))
                return format("%s changes it, and would be left incomplete", file->path);
    }
    return NULL;
}

static const char *why_not_removed(const found_list *found, const struct imported_entry *imported,
                                   const struct server *resolved)
{
    const struct found_file *file = imported->file;
    if (!file->place && !found_is_clients_file(file))
        return "no client that mcpconf knows reads this file";
    if (!client_is_served(file->client) || !imported->server->path)
        return "no shim serves its client; --link does";
    if (file->place && file->place->is_beyond_shims)
        return "no shim reaches the reader of this file; --link does";
    if (leaves_transport_open(file->client, resolved->entry))
        return "with no \"type\", its client tries both HTTP and SSE; add one, or use --link";
    const char *reason = login_in_entry(file->client, resolved->entry);
    reason = reason ? reason : first_lost_setting(file->client, resolved);
    return reason ? reason : change_elsewhere(found, imported);
}

static bool is_for_clients_login(const struct client *client, const struct part *part)
{
    return part_is_for_connecting(client, part) && part->role != ROLE_URL &&
           part->role != ROLE_HEADERS && part->role != ROLE_BRIDGE &&
           !text_is(value_text(part->value, POLICY_REVEAL), "false");
}

static const char *why_not_bridged(const struct client *client, const struct server *resolved)
{
    if (resolved->transport != TRANSPORT_HTTP && resolved->transport != TRANSPORT_SSE)
        return "the bridge speaks only HTTP and SSE";
    if (server_part(resolved, ROLE_HEADERS_HELPER))
        return "its client runs a header helper for it";

    FOR_EACH(part, &resolved->parts)
        if (is_for_clients_login(client, part))
            return format("its client logs in to it, by \"%s\"", part_label(part));
    return login_in_entry(client, resolved->entry);
}

bool needs_no_bridge(const struct imported_entry *imported, const struct server *resolved)
{
    return resolved->transport != TRANSPORT_STDIO && imported->literal_secrets.count == 0 &&
           resolved->uses.count == 0;
}

static const char *why_not_linked(const struct imported_entry *imported,
                                  const struct server *resolved)
{
    if (!imported->client)
        return "only a client's user-level file is linked";
    if (imported->file->place->is_sandboxed)
        return "a Flatpak cannot start mcpconf";
    const char *sandbox_key = imported->client->sandbox_key;
    if (sandbox_key && text_is(node_text(node_get(resolved->entry->written, sandbox_key)), "true"))
        return "its client runs it in a sandbox, where mcpconf could not read its secrets";
    return resolved->transport == TRANSPORT_STDIO || needs_no_bridge(imported, resolved)
               ? NULL
               : why_not_bridged(imported->client, resolved);
}

const char *why_it_stays(const struct import_plan *plan, const found_list *found,
                         const struct imported_entry *imported, const struct server *resolved)
{
    if (plan->aim == AIM_CLEAN)
        return why_not_removed(found, imported, resolved);
    return plan_links(plan) ? why_not_linked(imported, resolved) : NULL;
}
