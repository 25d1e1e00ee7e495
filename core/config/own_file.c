#include "core/config/own_file.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/parse/document.h"

void own_file_warn(struct findings *findings, const char *code, struct position at,
                   const char *message, const char *cure)
{
    findings_add(findings, (struct finding){LEVEL_WARNING, code, at, .message = message,
                                            .cure = cure, .fails_strict = true});
}

void own_file_check_keys(const char *path, const struct node *map, const char *const *known,
                         struct findings *findings)
{
    const string_list names = string_list_of(known);
    FOR_EACH(member, &map->members) {
        const char *key = text_label(member->key);
        /* As in Compose files, x- keys are a place for anchors. */
        if (!is_one_of(key, known) && !text_starts_with(member->key, "x-"))
            own_file_warn(findings, "unknown-key", (struct position){path, member->line},
                          format("\"%s\" means nothing here%s", key, did_you_mean(key, &names)),
                          format("use one of: %s", join(&names, ", ")));
    }
}

const struct node *own_file_member(const char *path, const struct node *map, const char *key,
                                   enum node_kind kind, struct findings *findings)
{
    const struct node *value = node_get(map, key);
    if (!value || value->kind == NODE_NULL)
        return NULL;
    if (value->kind == kind || (kind == NODE_STRING && !node_is_container(value)))
        return value;
    own_file_warn(findings, "wrong-kind", (struct position){path, value->line},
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
        findings_error(findings, error < 0 ? "unusable-file" : "syntax",
                       (struct position){own.path, fault.line, fault.column}, fault.cause,
                       fault.cure);
        return own;
    }
    own.root = root;
    own_file_check_keys(own.path, root,
                        NAMES("extends", "isolated", "store", "mcp_servers", "secrets", "folders"),
                        findings);
    return own;
}
