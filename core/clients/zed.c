/* Zed. */
#include "core/clients/client.h"
#include "core/clients/rewrite.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP;
}

/* Entries counted milliseconds for as long as they had a "source". */
static void adapt_older_forms(struct node *map)
{
    if (node_is(node_get(map, "command"), NODE_MAP)) {
        map_hoist(map, "command");
        map_rename(map, "path", "command");
    }
    if (node_get(map, "source"))
        map_rename(map, "timeout", "timeout_ms");
    map_drop_if_empty(map, "settings");
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    const bool has_settings = node_get(draft->map, "settings") != NULL;
    adapt_older_forms(draft->map);
    draft->is_no_server =
        has_settings && !node_get(draft->map, "command") && !node_get(draft->map, "url");
    if (draft->is_no_server)
        findings_add(
            reader->findings,
            entry_finding(&draft->entry, 0, "ignored-servers",
                          "left out: it belongs to a Zed extension, which alone knows its command",
                          "give it a \"command\" or a \"url\" to use it in other clients"));
}

const struct client zed_client = {
    .name = "zed",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "zed/settings.json"}),
    .project_files = NAMES(".zed/settings.json"),
    .project_rank = 9,
    .user_entry =
        {
            .file = "zed/settings.json",
            .switch_key = "enabled",
            .environment = PASSES_ALL,
            .has_no_workspace = true,
        },
    .dialect =
        {
            .expands_nothing = true,
            .places = NAMES("context_servers"),
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS},
                         {"timeout_ms", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"source", ROLE_REMARK}),
            .recognises = recognises,
            .adapt = adapt,
        },
};
