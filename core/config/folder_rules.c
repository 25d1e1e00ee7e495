#include "core/config/folder_rules.h"

#include <fnmatch.h>
#include <limits.h>

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/remote_address.h"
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

/* Adds the folder that each link on the way to the path lies in, the outermost first. */
static void add_folders_with_links(string_list *places, const char *path, struct files *files)
{
    if (strcmp(folder_canonical(path, files), path) == 0 || strcmp(path_parent(path), path) == 0)
        return;
    add_folders_with_links(places, path_parent(path), files);
    string_list_add(places, folder_canonical(path_parent(path), files));
}

/* The kernel forgets the links by which a shell has come to a folder, but $PWD has them. */
static const char *as_reached(const char *workspace, const struct environment *environment,
                              struct files *files)
{
    const char *logical = environment_setting(environment, "PWD");
    if (!logical || !path_is_absolute(logical) || strcmp(logical, workspace) == 0)
        return workspace;
    const char *real = folder_canonical(logical, files);
    return path_is_within(workspace, real) && strcmp(real, "/") != 0
               ? format("%s%s", logical, workspace + strlen(real))
               : workspace;
}

/* Every folder that the workspace counts as lying in. */
struct places {
    /* A rule that holds only for a later folder beats the rules of an earlier one. */
    string_list folders;
    const char *worktree;              /* the root of the linked worktree that it is in, or NULL */
    VECTOR(struct checkout) checkouts; /* around the workspace, the innermost first */
};

/*
 * A folder belongs where it really lies more than where a link to it does, and a worktree belongs
 * to its repository more than to the folder that it happens to lie in.
 */
static struct places places_of(const char *workspace, const struct environment *environment,
                               struct files *files)
{
    struct places places = {0};
    add_folders_with_links(&places.folders, as_reached(workspace, environment, files), files);
    workspace = folder_canonical(workspace, files);
    string_list_add(&places.folders, workspace);
    /* A submodule may lie in a worktree, so each checkout around the folder is looked at. */
    for (const char *inner = workspace; strcmp(inner, "/") != 0;) {
        const struct checkout checkout = checkout_around(inner, files);
        *VECTOR_ADD(&places.checkouts) = checkout;
        if (checkout.main != checkout.root) {
            string_list_add(&places.folders, checkout_in_main(checkout, workspace));
            places.worktree = inner == workspace ? checkout.root : places.worktree;
        }
        inner = path_parent(checkout.root);
    }
    return places;
}

/* A rule of a higher rank wins, and 0 means that it does not hold for these places. */
static size_t rank_of(const char *folder, const struct places *places)
{
    const string_list *folders = &places->folders;
    for (size_t tier = 0; tier < folders->count; tier++)
        if (path_is_within(folders->items[tier], folder)) {
            const bool is_for_worktree =
                places->worktree && path_is_within(folder, places->worktree);
            return (is_for_worktree ? folders->count : tier) * PATH_MAX + strlen(folder);
        }
    return 0;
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

/* Returns false after a finding if the rule cannot hold anywhere. */
static bool check_rule(const struct member *rule, const char *folder, const char *path,
                       struct findings *findings)
{
    const bool is_map = rule->value->kind == NODE_MAP || rule->value->kind == NODE_NULL;
    if (is_map && path_is_absolute(folder)) {
        own_file_check_keys(path, rule->value,
                            NAMES("profile", "enable", "disable", "mcp_servers", "secrets"),
                            findings);
        return true;
    }
    findings_report(findings, FINDING_WRONG_KIND, (struct position){path, rule->line},
                    "this folder rule is ignored",
                    is_map ? "start its path with / or ~/" : "write it as FOLDER: {profile: NAME}");
    return false;
}

/*
 * A remote's rule goes before a folder's of the same rank. So the rule for a repository's folder
 * comes after the one that names its profile, and counts as written for that profile.
 */
static void insert_by_rank(rule_list *rules, struct folder_rule rule)
{
    struct folder_rule *place = VECTOR_ADD(rules);
    for (; place > rules->items && place[-1].rank + rule.is_by_remote > rule.rank; place--)
        *place = place[-1];
    *place = rule;
}

/*
 * Most slips in mcpconf.yaml are only warnings. But a rule that was meant to choose a profile, and
 * is ignored, would leave its folder with the personal account. So those slips are errors.
 */

static const char written_twice[] = "this key is there twice; join the two";

static void refuse(const struct own_file *file, const struct member *written, const char *cure,
                   struct findings *findings)
{
    findings_report(findings, FINDING_BAD_PROFILE, (struct position){file->path, written->line},
                    "this seems meant to choose a profile, but cannot be understood", cure);
}

static bool has_profile_key(const struct node *node, unsigned levels_below)
{
    FOR_EACH(member, &node->members)
        if (is_one_typo_away(member->key, text_of("profile")) ||
            (levels_below > 0 && has_profile_key(member->value, levels_below - 1)))
            return true;
    return false;
}

/* Finds rules that are wrongly indented, are in a list, or stand under a misspelt or repeated key.
 */
static void refuse_misplaced_rules(const struct own_file *file, struct findings *findings)
{
    FOR_EACH_MEMBER(server, node_get(file->root, "mcp_servers"))
        if (text_is(server->key, "folders") && has_profile_key(server->value, 1))
            refuse(file, server, "put `folders:` at the start of its line", findings);
    FOR_EACH_MEMBER(section, file->root) {
        const char *key = text_label(section->key);
        const bool is_read = is_one_of(key, NAMES("mcp_servers", "secrets")) ||
                             (is_one_of(key, RULE_SECTIONS) && section->value->kind == NODE_MAP);
        if (!is_read && !starts_with(key, "x-") && has_profile_key(section->value, 2))
            refuse(file, section,
                   "put rules under `folders:` or `remotes:`, indented, and with no - before them",
                   findings);
        else if (is_one_of(key, RULE_SECTIONS) && section->replaced &&
                 has_profile_key(section->replaced, 1))
            refuse(file, section, written_twice, findings);
    }
}

/* Whether the rule would hold as a pattern, in any case, and with any value for a $VARIABLE. */
static bool holds_loosely(const char *folder, const struct places *places)
{
    struct buffer loose = {0};
    for (struct text rest = text_trim(text_of(folder)); rest.size > 0;) {
        buffer_add(&loose, text_take_before(&rest, "$"));
        if (text_take_before(&rest, "/").size > 0)
            buffer_add(&loose, text_of("*"));
    }
    const char *pattern = text_string(buffer_text(&loose));
    FOR_EACH(place, &places->folders)
        if (fnmatch(pattern, *place, FNM_LEADING_DIR | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Where it can be told which folders the rule was meant for, only those are stopped. */
static void refuse_if_mistyped(const struct own_file *file, const struct member *rule,
                               const char *folder, size_t rank, const struct places *places,
                               struct files *files, struct findings *findings)
{
    const struct node *value = rule->value;
    if (rank > 0 && node_get(rule->replaced, "profile") && !node_get(value, "profile"))
        refuse(file, rule, written_twice, findings);
    if (value->kind != NODE_STRING && !has_profile_key(value, value->kind == NODE_LIST ? 1 : 0))
        return;
    if (!path_is_absolute(folder))
        refuse(file, rule, "start its path with / or ~/", findings);
    else if (rank > 0 && !node_get(value, "profile"))
        refuse(file, rule, "write it as FOLDER: {profile: NAME}", findings);
    else if (rank == 0 && holds_loosely(folder, places) && !files_is_folder(files, folder))
        refuse(file, rule,
               "write one folder's path exactly, with no pattern or variable; mind the case",
               findings);
}

/* A pattern matches whole names, and all below them. */
static bool pattern_matches(const char *pattern, const char *address)
{
    return fnmatch(pattern, address, FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
}

/* The longest pattern wins. Where none matches, one that has left out the host is refused. */
static const struct member *rule_for_origin(const struct own_file *file, string_list addresses,
                                            struct findings *findings)
{
    const struct member *best = NULL, *hostless = NULL;
    FOR_EACH_MEMBER(rule, node_get(file->root, "remotes")) {
        const char *pattern = remote_address(rule->key);
        if (!pattern || !node_get(rule->value, "profile"))
            continue;
        FOR_EACH(address, &addresses) {
            if (pattern_matches(pattern, *address) && (!best || rule->key.size >= best->key.size))
                best = rule;
            if (remote_may_lack_host(pattern) && pattern_matches(format("*/%s", pattern), *address))
                hostless = rule;
        }
    }
    if (hostless && !best)
        refuse(file, hostless, "start it with its host, as in github.com/OWNER/*", findings);
    return best;
}

/*
 * Adds the rule for the innermost repository that has one, so a submodule from elsewhere belongs to
 * the repository around it. The rule ranks as one for that repository's folder would.
 */
static void add_remote_rule(rule_list *rules, const struct places *places,
                            const struct own_file *file, const struct environment *environment,
                            struct files *files, struct findings *findings)
{
    FOR_EACH(checkout, &places->checkouts) {
        const char *git = checkout_git_folder(checkout->root, files);
        if (!git)
            return;
        const struct member *rule =
            rule_for_origin(file, origin_addresses(git, environment, files), findings);
        if (rule) {
            insert_by_rank(rules,
                           (struct folder_rule){rule, rank_of(checkout->main, places), true});
            return;
        }
    }
}

rule_list folder_rules_for(const char *workspace, const struct own_file *file,
                           const struct environment *environment, struct files *files,
                           struct findings *findings)
{
    rule_list rules = {0};
    const struct node *folders =
        own_file_member(file->path, file->root, "folders", NODE_MAP, findings);
    const struct node *remotes =
        own_file_member(file->path, file->root, "remotes", NODE_MAP, findings);
    refuse_misplaced_rules(file, findings);
    if (!folders && !remotes)
        return rules;
    const struct places places = places_of(workspace, environment, files);
    bool names_profile = false;
    FOR_EACH_MEMBER(rule, folders) {
        const char *folder = folder_rule_path(rule->key, environment_home(environment));
        const size_t rank =
            path_is_absolute(folder) ? rank_of(folder_canonical(folder, files), &places) : 0;
        if (check_rule(rule, folder, file->path, findings) && rank > 0)
            insert_by_rank(&rules, (struct folder_rule){rule, rank});
        refuse_if_mistyped(file, rule, folder, rank, &places, files, findings);
        names_profile |= rank > 0 && node_get(rule->value, "profile");
    }
    FOR_EACH_MEMBER(rule, remotes)
        if (!remote_address(rule->key) || !node_get(rule->value, "profile") ||
            rule->value->members.count > 1)
            refuse(file, rule, "write it as HOST/OWNER/*: {profile: NAME}, with no other key",
                   findings);
    /* A folder's rule that names a profile beats every remote's. */
    if (remotes && !names_profile)
        add_remote_rule(&rules, &places, file, environment, files, findings);
    return rules;
}
