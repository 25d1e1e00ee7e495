#include "core/input/checkout.h"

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

/*
 * Anyone can write a .git file. It counts only if MAIN/.git/worktrees/NAME points back at this
 * folder, and MAIN is taken from where that really is, not from what any file says.
 */
static const char *main_checkout(const char *root, struct files *files)
{
    const char *entry = follow_pointer(files, root, ".git", "gitdir: ", "");
    if (!entry || !text_is(path_basename(path_parent(entry)), "worktrees"))
        return root;
    const char *claimed = follow_pointer(files, entry, "gitdir", "", "/.git");
    if (!claimed || strcmp(claimed, root) != 0)
        return root;
    const char *repository = path_parent(path_parent(entry));
    /* A bare repository has no checkout; its worktrees still need one name for their approvals. */
    return text_is(path_basename(repository), ".git") ? path_parent(repository)
                                                      : path_parent(entry);
}

struct checkout checkout_around(const char *folder, struct files *files)
{
    for (const char *root = folder;; root = path_parent(root)) {
        struct file git;
        if (files_locate(files, path_join(root, ".git"), &git) == 0)
            return (struct checkout){root, S_ISDIR(git.mode) ? root : main_checkout(root, files)};
        if (strcmp(root, "/") == 0)
            return (struct checkout){folder, folder};
    }
}

const char *checkout_in_main(struct checkout checkout, const char *path)
{
    if (checkout.main == checkout.root)
        return path;
    const char *inside = path + strlen(checkout.root);
    return *inside ? path_join(checkout.main, inside + (*inside == '/')) : checkout.main;
}
