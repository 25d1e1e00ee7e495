#include "core/config/secret_file.h"

#include "core/base/path.h"

int secret_file_parse(const struct file *file, const char *label,
                      const struct environment *environment, const struct files *files,
                      struct variables *variables, struct findings *findings, struct fault *syntax)
{
    if (file->mode & (S_IRGRP | S_IROTH))
        findings_warn(findings, "readable-secrets", (struct position){label},
                      "other users can read this secret file",
                      format("run: chmod 600 %s", path_quoted(label)));

    /* A sandbox that can write the file must not draw out the mount's environment through it. */
    const struct environment none = {0};
    return dotenv_parse(label, file->content, files_is_jailed(files, file) ? &none : environment,
                        variables, findings, syntax);
}

int secret_file_load(const char *path, const struct environment *environment, struct files *files,
                     struct variables *variables, struct findings *findings, struct fault *syntax)
{
    struct file file;
    const int error = files_read(files, path, &file);
    return error < 0
               ? error
               : secret_file_parse(&file, path, environment, files, variables, findings, syntax);
}
