#include "core/config/own_file.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/parse/document.h"

void own_file_check_keys(const char *path, const struct node *map, const char *const *known,
                         struct findings *findings)
{
    const string_list names = string_list_of(known);
    FOR_EACH(member, &map->members) {
        const char *key = text_label(member->key);
        /* As in Compose files, x- keys are a place for anchors. */
        if (!is_one_of(key, known) && !text_starts_with(member->key, "x-"))
            findings_report(findings, FINDING_UNKNOWN_KEY, (struct position){path, member->line},
                            format("\"%s\" means nothing here%s", key, did_you_mean(key, &names)),
                            format("use one of: %s", join(&names, ", ")));
    }
}

const struct node *own_file_member(const char *path, const struct node *map, const char *key,
                                   enum node_kind kind, struct findings *findings)
{
    const struct node *value = node_given(map, key);
    if (!value)
        return NULL;
    if (value->kind == kind || (kind == NODE_STRING && !node_is_container(value)))
        return value;
    findings_report(findings, FINDING_WRONG_KIND, (struct position){path, value->line},
                    format("\"%s\" is ignored", key),
                    kind == NODE_MAP ? "write NAME: value lines under it, indented"
                                     : "give it one name");
    return NULL;
}

struct own_file own_file_load(const char *folder, struct files *files, struct findings *findings)
{
    struct own_file own = {path_join(folder, OWN_FILE_NAME)};
    struct file file;
    const int error = files_read(files, own.path, &file);
    if (file_is_absent(error))
        return own;
    struct fault fault = error < 0 ? file_fault(error) : (struct fault){0};
    const struct node *root = NULL;
    if (error == 0 && document_parse(own.path, file.content, &root, &fault) == 0 &&
        root->kind != NODE_MAP && root->kind != NODE_NULL)
        fault = (struct fault){"this file is not a map",
                               "start its lines with keys such as mcp_servers:", root->line};
    if (fault.cause || !root) {
        findings_report(findings, error < 0 ? FINDING_UNUSABLE_FILE : FINDING_SYNTAX,
                        (struct position){own.path, fault.line, fault.column}, fault.cause,
                        fault.cure);
        return own;
    }
    own.root = root;
    own_file_check_keys(own.path, root,
                        NAMES("extends", "isolated", "store", "lazy", "mcp_servers", "secrets",
                              "folders", "remotes"),
                        findings);
    return own;
}

int secret_file_parse(const struct file *file, const char *label,
                      const struct environment *environment, const struct files *files,
                      struct variables *variables, struct findings *findings, struct fault *syntax)
{
    if (file->mode & (S_IRGRP | S_IROTH))
        findings_report(findings, FINDING_READABLE_SECRETS, (struct position){label},
                        "other users can read this secret file",
                        format("run: chmod 600 %s", path_quoted(label)));

    /* A sandbox that can write the file must not draw out the mount's environment through it. */
    const struct environment none = {0};
    return dotenv_parse(label, file->content,
                        files_is_jailed(files, file->path) ? &none : environment, variables,
                        findings, syntax);
}

int secret_file_load(const char *path, const struct environment *environment, struct files *files,
                     struct variables *variables, struct findings *findings, struct fault *syntax)
{
    struct file file;
    const int error = files_read(files, path, &file);
    if (error < 0)
        return error;
    return secret_file_parse(&file, path, environment, files, variables, findings, syntax);
}
