/* sops. A file is decrypted once, for all the secrets that are in it. */
#include "core/parse/document.h"
#include "core/parse/node.h"
#include "core/secrets/declaration.h"

/* The subcommand `decrypt` came with sops 3.9, but the flag works in every version. */
static string_list command(const struct secret *secret)
{
    return string_list_of(NAMES("sops", "--decrypt", "--output-type", "json", secret_path(secret)));
}

/* A key may hold dots itself, so each start of the path is tried. */
static const struct node *find(const struct node *node, struct text path)
{
    for (size_t i = 0; i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        struct text rest = path;
        if (!text_skip(&rest, node->kind == NODE_MAP ? text_string(member->key) : format("%zu", i)))
            continue;
        const struct node *found = rest.size == 0          ? member->value
                                   : text_skip(&rest, ".") ? find(member->value, rest)
                                                           : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static const char *extract(const struct secret *secret, struct text *output)
{
    const char *mark = strrchr(secret->address, '#');
    const struct node *root;
    if (!mark)
        return "the address names no key; add #KEY to it";
    if (document_parse(".json", *output, &root, &(struct fault){0}) < 0)
        return "sops gave no JSON";
    *output = node_text(find(root, text_of(mark + 1)));
    return output->size == 0 ? "the file has no value under that key" : NULL;
}

const struct manager sops_manager = {
    .name = "sops",
    .own_variables = NAMES("SOPS_*", "AWS_*", "AZURE_*", "GOOGLE_*", "VAULT_*", "GNUPGHOME"),
    .unlocks_once = true,
    .follows_file = true,
    .if_missing = "install sops",
    .command = command,
    .extract = extract,
};
