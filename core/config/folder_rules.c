#include "core/config/folder_rules.h"

#include <limits.h>

#include "core/base/path.h"
#include "core/state/checkout.h"

const char *folder_canonical(const char *path, struct files *files)
{
    struct file found;
    if (files_locate(files, path, &found) == 0)
        return found.path;
    return strcmp(path, "/") == 0 ? path
                                  : path_from(folder_canonical(path_parent(path), files),
                                              text_string(path_basename(path)));
}

/*
 * 0 if the rule does not hold. A worktree belongs to its repository more than to the folder that it
 * happens to lie in, and a rule for the worktree itself comes last.
 */
static size_t rank_of(const char *folder, const char *workspace, struct checkout checkout)
{
    const size_t tier = PATH_MAX;
    if (path_is_within(workspace, folder))
        return strlen(folder) +
               (checkout.main != checkout.root && path_is_within(folder, checkout.root) ? 2 * tier
                                                                                        : 0);
    return path_is_within(checkout_in_main(checkout, workspace), folder) ? strlen(folder) + tier
                                                                         : 0;
}

const char *folder_rule_path(struct text key, const char *user_home)
{
    const bool names_home =
        text_skip(&key, "${userHome}") || text_skip(&key, "${HOME}") || text_skip(&key, "$HOME");
    if (text_ends_with(key, "/**") || text_ends_with(key, "/*"))
        key.size = (size_t)((const char *)memrchr(key.data, '/', key.size) - key.data);
    return path_expand_home(format("%s%s", names_home ? "~" : "", text_string(key)), user_home);
}

string_list folder_rule_keys(const struct node *root, const char *folder, const char *user_home)
{
    string_list keys = {0};
    struct files files = {0};
    folder = path_is_absolute(folder) ? folder_canonical(folder, &files) : folder;
    FOR_EACH_MEMBER(rule, node_get(root, "folders")) {
        const char *path = folder_rule_path(rule->key, user_home);
        if (path_is_absolute(path) && strcmp(folder_canonical(path, &files), folder) == 0)
            string_list_add(&keys, text_string(rule->key));
    }
    return keys;
}

const char *rule_key_for(const struct node *root, const char *folder, const char *user_home)
{
    const string_list keys = folder_rule_keys(root, folder, user_home);
    return keys.count > 0 ? keys.items[keys.count - 1] : path_with_tilde(folder, user_home);
}

/* NULL, with a finding, for a rule that cannot hold anywhere. */
static const char *folder_of(const struct member *rule, const char *path, const char *user_home,
                             struct findings *findings)
{
    const char *folder = folder_rule_path(rule->key, user_home);
    const bool is_map = rule->value->kind == NODE_MAP || rule->value->kind == NODE_NULL;
    if (is_map && path_is_absolute(folder)) {
        own_file_check_keys(path, rule->value, NAMES("profile", "enable", "disable", "mcp_servers"),
                            findings);
        return folder;
    }
    own_file_warn(findings, "wrong-kind", (struct position){path, rule->line},
                  "this folder rule is ignored",
                  is_map ? "start its path with / or ~/" : "write it as FOLDER: {profile: NAME}");
    return NULL;
}

static void insert_by_rank(rule_list *rules, struct folder_rule rule)
{
    struct folder_rule *place = VECTOR_ADD(rules);
    for (; place > rules->items && place[-1].rank > rule.rank; place--)
        *place = place[-1];
    *place = rule;
}

rule_list folder_rules_for(const char *workspace, const struct own_file *file,
                           const char *user_home, struct files *files, struct findings *findings)
{
    rule_list rules = {0};
    const struct node *folders =
        own_file_member(file->path, file->root, "folders", NODE_MAP, findings);
    if (!folders)
        return rules;
    workspace = folder_canonical(workspace, files);
    const struct checkout checkout = checkout_around(workspace, files);
    FOR_EACH(rule, &folders->members) {
        const char *folder = folder_of(rule, file->path, user_home, findings);
        const size_t rank =
            folder ? rank_of(folder_canonical(folder, files), workspace, checkout) : 0;
        if (rank > 0)
            insert_by_rank(&rules, (struct folder_rule){rule, rank});
    }
    return rules;
}
