#include "core/resolve/own_sources.h"

#include "core/base/path.h"

static bool is_in_chain(const own_file_list *chain, const char *folder)
{
    FOR_EACH(file, chain)
        if (strcmp(file->path, path_join(folder, OWN_FILE_NAME)) == 0)
            return true;
    return false;
}

/* NULL if there is none, or it cannot be followed. */
static const char *extended_folder(const struct profile *profile, const own_file_list *chain,
                                   struct files *files, struct findings *findings)
{
    const struct own_file *last = &chain->items[chain->count - 1];
    const struct node *name =
        own_file_member(last->path, last->root, "extends", NODE_STRING, findings);
    if (!name) {
        /* A profile with no config uses the default's. */
        const bool has_config = last->root || profile_source_in(path_parent(last->path), files);
        return has_config || is_in_chain(chain, profile->config_home) ? NULL : profile->config_home;
    }
    const bool is_valid = profile_name_is_valid(name->text);
    const char *folder =
        is_valid ? profile_folder(profile->config_home, text_string(name->text), files, findings)
                 : NULL;
    if (is_valid && (!folder || !is_in_chain(chain, folder)))
        return folder;
    findings_error(findings, "bad-profile", (struct position){last->path, name->line},
                   is_valid ? "profiles extend each other in a circle"
                            : "this is not a profile's name",
                   "name another profile, or remove \"extends\"");
    return NULL;
}

own_file_list own_sources_chain(const struct profile *profile, const struct own_file *own,
                                struct files *files, struct findings *findings)
{
    own_file_list chain = {0};
    *VECTOR_ADD(&chain) = *own;
    for (const char *folder; (folder = extended_folder(profile, &chain, files, findings));) {
        const struct own_file file = folder == profile->config_home
                                         ? profile->main_file
                                         : own_file_load(folder, files, findings);
        *VECTOR_ADD(&chain) = file;
    }
    return chain;
}

static void add_servers(source_list *sources, const char *path, const struct node *holder,
                        bool is_of_rule, struct findings *findings)
{
    const struct node *servers = own_file_member(path, holder, "mcp_servers", NODE_MAP, findings);
    if (servers)
        *VECTOR_ADD(sources) =
            (struct source){path, .root = servers, .is_own = true, .is_of_rule = is_of_rule};
}

void own_sources_add_file(source_list *sources, const struct profile *profile,
                          const struct own_file *file, struct findings *findings)
{
    const bool is_main = file->root == profile->main_file.root;
    if (!is_main && node_get(file->root, "folders"))
        own_file_warn(findings, "unknown-key",
                      (struct position){file->path, node_get(file->root, "folders")->line},
                      "folder rules count only in the home folder's file",
                      format("move them to %s", profile->main_file.path));
    add_servers(sources, file->path, file->root, false, findings);
}

void own_sources_add_rules(source_list *sources, const struct profile *profile,
                           struct findings *findings)
{
    FOR_EACH(rule, &profile->rules)
        add_servers(sources, profile->main_file.path, rule->written->value, true, findings);
}

static void add_switch(struct node *entries, const struct node *name, bool is_on)
{
    struct node *flag = node_new(NODE_BOOLEAN, name->line, text_of(is_on ? "true" : "false"));
    flag->typed = json_boolean(is_on);
    struct node *entry = node_new(NODE_MAP, name->line, text_of(""));
    node_add(entry, (struct member){text_of("enabled"), name->line, flag});
    node_add(entries, (struct member){name->text, name->line, entry});
}

/* Takes one name, or a list of them. */
static void add_switches(struct node *entries, const struct node *names, bool is_on)
{
    if (names && !node_is_container(names) && names->kind != NODE_NULL)
        add_switch(entries, names, is_on);
    if (node_is(names, NODE_LIST))
        FOR_EACH(name, &names->members)
            add_switch(entries, name->value, is_on);
}

void own_sources_add_switches(source_list *sources, const struct profile *profile)
{
    struct node *entries = node_new(NODE_MAP, 0, text_of(""));
    FOR_EACH(rule, &profile->rules) {
        add_switches(entries, node_get(rule->written->value, "enable"), true);
        add_switches(entries, node_get(rule->written->value, "disable"), false);
    }
    if (entries->members.count > 0)
        *VECTOR_ADD(sources) = (struct source){profile->main_file.path, .root = entries,
                                               .is_own = true, .is_switches = true};
}
