#include "core/config/secret_file.h"

#include "core/base/path.h"

int secret_file_load(const char *path, const char *label, const struct request *request,
                     struct files *files, struct variables *variables, struct findings *findings,
                     struct fault *syntax)
{
    struct file file;
    const int error = files_read(files, path, &file);
    if (error < 0)
        return error;
    if (file.mode & (S_IRGRP | S_IROTH))
        findings_warn(findings, "readable-secrets", (struct position){label},
                      "other users can read this secret file",
                      format("run: chmod 600 %s", path_quoted(label)));

    /* A sandbox that can write the file must not draw out the mount's environment through it. */
    const struct environment none = {0};
    const struct environment *environment =
        files_is_jailed(files, &file) ? &none : &request->process.environment;
    return dotenv_parse(label, file.content, environment, variables, findings, syntax);
}
