#include "core/views/recipients.h"

#include "core/clients/audience.h"
#include "core/base/json.h"
#include "core/clients/known_clients.h"

static bool mentions_clients(const struct entry *entry)
{
    for (; entry; entry = entry->change)
        if (node_get(entry->node, "only") || node_get(entry->node, "clients"))
            return true;
    return false;
}

json_t *recipients_of(const struct entry *entry)
{
    if (!mentions_clients(entry))
        return json_null();
    json_t *names = json_object();
    bool is_renamed = false;
    for (const struct client *const *client = clients; *client; client++) {
        const struct text name = audience_of(entry, *client).name;
        if (!client_gets(*client, entry))
            continue;
        is_renamed |= name.size > 0 && !text_equals(name, entry->name);
        json_object_set(names, (*client)->name, json_from_text(name.size > 0 ? name : entry->name));
    }
    return is_renamed || json_object_size(names) < CLIENT_COUNT ? names : json_null();
}

const char *recipients_label(const json_t *recipients, const char *name)
{
    if (!json_is_object(recipients))
        return "all";
    const bool most_get_it = json_object_size(recipients) > CLIENT_COUNT / 2;
    string_list named = {0}, left_out = {0};
    for (const struct client *const *client = clients; *client; client++) {
        const char *there = json_member_string(recipients, (*client)->name);
        if (!there)
            string_list_add(&left_out, (*client)->name);
        else if (strcmp(there, name) != 0)
            string_list_add(&named, format("%s (as %s)", (*client)->name, there));
        else if (!most_get_it)
            string_list_add(&named, (*client)->name);
    }
    if (!most_get_it)
        return named.count > 0 ? join(&named, ", ") : "none";
    return format("all%s%s%s%s", left_out.count > 0 ? " but " : "", join(&left_out, ", "),
                  named.count > 0 ? "; " : "", join(&named, ", "));
}
