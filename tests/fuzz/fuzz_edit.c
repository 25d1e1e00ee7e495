/* Any edit of any file either does just what was asked, or is refused and changes no byte. */
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/edit/document_edit.h"
#include "core/parse/dotenv.h"
#include "tests/fuzz/harness.h"

/* A path to one of the document's members, which the bits of `choice` pick. */
static string_list path_in(const struct node *node, uint32_t choice)
{
    string_list path = {0};
    for (; node->kind == NODE_MAP && node->members.count > 0 && (path.count == 0 || choice % 3);
         choice /= 7) {
        const struct member *member = &node->members.items[choice / 3 % node->members.count];
        if (memchr(member->key.data, '\0', member->key.size))
            break;
        string_list_add(&path, text_string(member->key));
        node = member->value;
    }
    return path;
}

/* Keeps only what has a value, since a map that loses its members may read as null or be gone. */
static json_t *values_outside(const struct node *node, const char *const *path)
{
    if (node->kind != NODE_MAP)
        return node->kind == NODE_NULL || (node->kind == NODE_LIST && node->members.count == 0)
                   ? NULL
                   : node_to_json(node, NULL, NULL);
    json_t *map = json_object();
    FOR_EACH(member, &node->members) {
        const bool is_on_path = path && text_is(member->key, *path);
        if (!is_on_path || path[1])
            json_put(map, member->key, values_outside(member->value, is_on_path ? path + 1 : NULL));
    }
    return json_object_size(map) > 0 ? map : NULL;
}

/* json_equal() of jansson 2.14 cuts a key at a NUL. */
static bool are_equal(const json_t *one, const json_t *other)
{
    return one && other ? strcmp(json_dumps(one, JSON_SORT_KEYS | JSON_ENCODE_ANY),
                                 json_dumps(other, JSON_SORT_KEYS | JSON_ENCODE_ANY)) == 0
                        : one == other;
}

static void check_edit(struct saved_file file, const char *const *path, json_t *value)
{
    const json_t *before = values_outside(file.root, path);
    if (value)
        edit_put(&file, path, value);
    else
        edit_remove(&file, path);
    const struct node *root = edit_root(&file);
    REQUIRE(root || (file.fault.cause && text_equals(file.bytes, file.original)));
    if (!root)
        return;
    const json_t *after = values_outside(root, path);
    REQUIRE(are_equal(before, after));
    const struct member *member = edit_find(root, path);
    REQUIRE(value ? member && json_equal(node_to_json(member->value, NULL, NULL), value)
                  : !member || !values_outside(member->value, NULL));
}

static bool keeps_some(struct text comment)
{
    return comment.size % 4 != 0;
}

static void edit_document(const char *name, struct text input, json_t *value)
{
    struct saved_file file = saved_from(name, input);
    file.keeps_comment = keeps_some;
    const struct node *root = edit_root(&file);
    string_list path = root ? path_in(root, quick_hash(input)) : (string_list){0};
    if (path.count == 0)
        return;
    string_list_add(&path, NULL);
    check_edit(file, path.items, NULL);
    check_edit(file, path.items, value);
    path.items[path.count - 2] = "new";
    check_edit(file, path.items, value);
}

static void edit_dotenv(struct text input, struct text value)
{
    struct saved_file file = saved_from(".env", input);
    dotenv_put(&file, "A", value);
    saved_flush(&file);
    struct variables variables = {0};
    dotenv_parse(".env", file.bytes, &(struct environment){0}, &variables, &(struct findings){0},
                 &(struct fault){0});
    const struct variable *variable = table_get(&variables.by_name, text_of("A"));
    if (file.fault.cause)
        REQUIRE(text_equals(file.bytes, input));
    else
        REQUIRE(value.data ? variable && text_equals(variable->value, value) : !variable);
}

void fuzz(struct text input)
{
    const struct text tail = text_after(input, input.size - input.size % 16);
    for (const char *const *name = NAMES("f.json", "f.toml", "f.yaml"); *name; name++)
        edit_document(*name, input, json_pack("{s[o]}", "k", json_from_label(text_string(tail))));
    edit_dotenv(input, tail);
    edit_dotenv(input, (struct text){0});
}
