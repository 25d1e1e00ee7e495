#include "core/clients/gemini_family.h"

#include <fnmatch.h>

#include "core/clients/translation.h"
#include "core/base/path.h"

const struct dialect_key gemini_keys[] = {
    {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"oauth/clientId", ROLE_CLIENT_ID},
    {"oauth/clientSecret", ROLE_CLIENT_SECRET},   {"oauth/scopes", ROLE_SCOPES},
    {"oauth/redirectUri", ROLE_REDIRECT_URI},     {NULL},
};

const char *const gemini_own_keys[] = {
    "oauth", "trust", "authProviderType", "targetAudience", "targetServiceAccount", NULL};

const char *const gemini_login_keys[] = {"authProviderType", "targetAudience",
                                         "targetServiceAccount", NULL};

static bool lists(const struct node *patterns, const char *name)
{
    FOR_EACH_MEMBER(pattern, patterns)
        if (text_is_any_case(node_text(pattern->value), name) ||
            fnmatch(text_label(node_text(pattern->value)), name, FNM_NOESCAPE) == 0)
            return true;
    return false;
}

void gemini_apply_lists(const struct source_reader *reader, struct entry_draft *draft)
{
    const struct node *root = reader->source->root;
    const struct node *allowed = node_at(root, "mcp/allowed");
    const struct node *excluded = node_at(root, "mcp/excluded");
    allowed = allowed ? allowed : node_get(root, "allowMCPServers");
    excluded = excluded ? excluded : node_get(root, "excludeMCPServers");
    draft->entry.is_off =
        lists(excluded, draft->entry.label) ||
        (node_or_empty(allowed)->members.count > 0 && !lists(allowed, draft->entry.label));
}

const char *gemini_extension_folder(const struct source *source, struct files *files,
                                    const struct token *reference)
{
    (void)files;
    const bool is_manifest = text_ends_with(text_of(source->path), "-extension.json");
    return is_manifest && text_is(reference->name, "extensionPath") ? path_parent(source->path)
                                                                    : NULL;
}

void gemini_enable_login(const struct translation *translation, json_t *entry)
{
    json_t *login = json_object_get(entry, "oauth");
    if (translation->typed->entry->dialect != &translation->client->dialect &&
        json_is_object(login))
        entry_set(login, "enabled", json_true());
}
