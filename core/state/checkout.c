#include "core/state/checkout.h"

#include "core/base/path.h"

/*
 * git's config files, by the syntax of git-config(1). Of its includes, only `include.path` counts.
 */

enum { DEEPEST_INCLUDE = 4, MOST_INCLUDES = 64 };

struct git_setting {
    struct text section, subsection, key, value;
};

struct git_config {
    struct files *files;
    const char *user_home;
    VECTOR(struct git_setting) settings;
    unsigned includes;
};

/* Takes the rest of a line, less its comment, quotes and escapes. A backslash may continue it. */
static struct text take_value(struct text *rest)
{
    struct buffer value = {0};
    for (bool is_quoted = false; rest->size > 0;) {
        if (text_skip(rest, "\\\n") || text_skip(rest, "\\\r\n"))
            continue;
        const bool is_escaped = rest->size > 1 && text_skip(rest, "\\");
        const char next = rest->data[0];
        if (!is_escaped && (next == '\n' || (!is_quoted && (next == '#' || next == ';'))))
            break;
        if (!is_escaped && next == '"')
            is_quoted = !is_quoted;
        else
            buffer_add_char(&value, next);
        *rest = text_after(*rest, 1);
    }
    text_take_until(rest, '\n');
    return text_trim(buffer_text(&value));
}

static bool is_setting(const struct git_setting *setting, const char *section, const char *key)
{
    return text_is_any_case(setting->section, section) && text_is_any_case(setting->key, key);
}

static void read_config(struct git_config *config, const char *path, unsigned depth)
{
    struct file file;
    if (depth > DEEPEST_INCLUDE || files_read(config->files, path, &file) < 0)
        return;
    struct text rest = file.content;
    text_skip(&rest, BYTE_ORDER_MARK);
    for (struct git_setting setting = {0}; (rest = text_trim(rest)).size > 0;) {
        if (text_skip(&rest, "[")) {
            struct text header = text_take_until(&rest, ']');
            setting.section = text_take_before(&header, ". \t");
            text_skip(&header, ".");
            setting.subsection = take_value(&header);
            continue;
        }
        struct text line = take_value(&rest);
        setting.key = text_trim(text_take_until(&line, '='));
        setting.value = text_trim(line);
        *VECTOR_ADD(&config->settings) = setting;
        if (is_setting(&setting, "include", "path") && config->includes++ < MOST_INCLUDES)
            read_config(config,
                        path_from(path_parent(file.path),
                                  path_expand_home(text_string(setting.value), config->user_home)),
                        depth + 1);
    }
}

static const struct text *first_value(const struct git_config *config, const char *section,
                                      const char *subsection, const char *key)
{
    FOR_EACH(setting, &config->settings)
        if (is_setting(setting, section, key) && text_is(setting->subsection, subsection))
            return &setting->value;
    return NULL;
}

/* Of all `url.BASE.insteadOf`, the longest that the address starts with counts. */
static struct text rewritten(const struct git_config *config, struct text address)
{
    const struct git_setting *best = NULL;
    FOR_EACH(setting, &config->settings)
        if (is_setting(setting, "url", "insteadOf") &&
            text_starts_with(address, text_string(setting->value)) &&
            (!best || setting->value.size > best->value.size))
            best = setting;
    return best ? text_of(format("%s%s", text_string(best->subsection),
                                 text_string(text_after(address, best->value.size))))
                : address;
}

text_list git_config_origin(const char *git_folder, const struct environment *environment,
                            struct files *files)
{
    struct git_config config = {files, environment_home(environment)};
    const char *config_home = environment_folder(environment, "XDG_CONFIG_HOME", ".config");
    read_config(&config, path_join(config_home, "git/config"), 0);
    read_config(&config, path_join(config.user_home, ".gitconfig"), 0);
    read_config(&config, path_join(git_folder, "config"), 0);
    const struct text *url = first_value(&config, "remote", "origin", "url");
    if (!url)
        return (text_list){0};
    const struct text addresses[] = {*url, rewritten(&config, *url)};
    return (text_list){arena_copy(addresses, sizeof addresses),
                       text_equals(addresses[0], addresses[1]) ? 1 : 2};
}

/* Checkouts */

/* The canonical path that a one-line file names, or NULL. */
static const char *follow_pointer(struct files *files, const char *folder, const char *name,
                                  const char *prefix, const char *suffix)
{
    struct file file;
    if (files_read(files, path_join(folder, name), &file) < 0)
        return NULL;
    struct text target = text_trim(file.content);
    if (!text_skip(&target, prefix) || !text_ends_with(target, suffix))
        return NULL;
    target.size -= strlen(suffix);
    return files_locate(files, path_from(folder, text_string(target)), &file) == 0 ? file.path
                                                                                   : NULL;
}

/* A submodule's git folder names its checkout in its config, and that must name the folder back. */
static const char *configured_checkout(const char *repository, struct files *files)
{
    struct git_config config = {files, "/"};
    read_config(&config, path_join(repository, "config"), DEEPEST_INCLUDE);
    const struct text *configured = first_value(&config, "core", "", "worktree");
    struct file main;
    if (!configured ||
        files_locate(files, path_from(repository, text_string(*configured)), &main) < 0)
        return NULL;
    const char *named = follow_pointer(files, main.path, ".git", "gitdir: ", "");
    return named && strcmp(named, repository) == 0 ? main.path : NULL;
}

/*
 * Anyone can write a .git file. It counts only if MAIN/.git/worktrees/NAME points back at this
 * folder, and MAIN is taken from where that really is, not from what any file says.
 */
static struct checkout checkout_by_pointer(const char *root, struct files *files)
{
    const char *target = follow_pointer(files, root, ".git", "gitdir: ", "");
    if (!target)
        return (struct checkout){root, root};
    if (!text_is(path_basename(path_parent(target)), "worktrees"))
        return (struct checkout){root, root, path_join(target, "worktrees")};
    const char *claimed = follow_pointer(files, target, "gitdir", "", "/.git");
    if (!claimed || strcmp(claimed, root) != 0)
        return (struct checkout){root, root};
    const char *family = path_parent(target);
    const char *repository = path_parent(family);
    if (text_is(path_basename(repository), ".git"))
        return (struct checkout){root, path_parent(repository)};
    /* A bare repository has no checkout; its worktrees still need one name for their approvals. */
    const char *main = configured_checkout(repository, files);
    return (struct checkout){root, main ? main : family, family, true};
}

struct checkout checkout_around(const char *folder, struct files *files)
{
    for (const char *root = folder;; root = path_parent(root)) {
        struct file git;
        if (files_locate(files, path_join(root, ".git"), &git) == 0)
            return S_ISDIR(git.mode) ? (struct checkout){root, root}
                                     : checkout_by_pointer(root, files);
        if (strcmp(root, "/") == 0)
            return (struct checkout){folder, folder};
    }
}

const char *checkout_git_folder(const char *root, struct files *files)
{
    const char *own = files_is_folder(files, path_join(root, ".git"))
                          ? path_join(root, ".git")
                          : follow_pointer(files, root, ".git", "gitdir: ", "");
    const char *common = own ? follow_pointer(files, own, "commondir", "", "") : NULL;
    return common ? common : own;
}

const char *checkout_project(struct checkout checkout)
{
    return checkout.main == checkout.family ? checkout.root : checkout.main;
}

static const char *moved(const char *path, const char *from, const char *to)
{
    const char *inside = path + strlen(from);
    return *inside ? path_join(to, inside + (*inside == '/')) : to;
}

const char *checkout_in_main(struct checkout checkout, const char *path)
{
    return checkout.main == checkout.root ? path : moved(path, checkout.root, checkout.main);
}

const char *checkout_in_family(struct checkout checkout, const char *path)
{
    return checkout.family ? moved(path, checkout.root, checkout.family) : NULL;
}
