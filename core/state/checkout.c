#include "core/state/checkout.h"

#include "core/base/path.h"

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
    struct file config;
    if (files_read(files, path_join(repository, "config"), &config) < 0)
        return NULL;
    for (struct text rest = config.content; rest.size > 0;) {
        struct text line = text_trim(text_take_until(&rest, '\n'));
        struct file main;
        if (!text_skip(&line, "worktree = ") ||
            files_locate(files, path_from(repository, text_string(line)), &main) < 0)
            continue;
        const char *named = follow_pointer(files, main.path, ".git", "gitdir: ", "");
        return named && strcmp(named, repository) == 0 ? main.path : NULL;
    }
    return NULL;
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
