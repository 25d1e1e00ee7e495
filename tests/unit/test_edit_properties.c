/* Generated documents and edits: each reads back as intended, and no other byte changes. */
#include <stdlib.h>

#include "core/edit/document_edit.h"
#include "core/parse/document.h"
#include "core/parse/dotenv.h"
#include "tests/unit/chance.h"
#include "tests/unit/support.h"

enum { SEEDS = 300, DEPTH = 3 };

/* A member of a generated document, with the way in which it is written. */
struct generated {
    const char *key;
    const char *const *path;
    json_t *value; /* NULL for a map, which has at least one member */
    VECTOR(struct generated) members;
    const char *comment; /* on the line above; may be NULL */
    bool is_inline, has_last_comma, is_removed;
};

/* TOML has no null. */
static json_t *random_value(int depth, bool may_be_null)
{
    const size_t kind = below(depth > 0 ? 7 : 5);
    json_t *container = kind == 5 ? json_array() : json_object();
    for (size_t count = kind >= 5 ? below(3) : 0; count > 0; count--) {
        json_t *inner = random_value(depth - 1, may_be_null);
        json_array_append(container, inner);
        json_object_set(container, awkward_text(), inner);
    }
    return kind >= 5   ? container
           : kind == 0 ? json_integer((json_int_t)below(99) - 9)
           : kind == 1 ? json_boolean(one_in(2))
           : kind == 2
               ? (may_be_null && one_in(2) ? json_null() : json_real(one_in(2) ? 0.1 : 1e30))
               : json_string(awkward_text());
}

static const char *const *path_with(const char *const *path, const char *key)
{
    string_list keys = string_list_of(path);
    string_list_add(&keys, key);
    string_list_add(&keys, NULL);
    return keys.items;
}

static struct generated generate(const char *const *path, int depth)
{
    struct generated map = {
        .path = path, .is_inline = *path && one_in(4), .has_last_comma = one_in(4)};
    for (size_t count = 1 + below(4); count > 0; count--) {
        const char *key = format("k%zu%s", count, any_of(NAMES("", "", " x", ".y", "\u00e9", "#")));
        struct generated member = {.path = path_with(path, key)};
        if (depth > 1 && one_in(2))
            member = generate(member.path, depth - 1);
        else
            member.value = json_pack(one_in(2) ? "s" : "[s]", any_of(NAMES("v", "a, }", "# //")));
        member.key = key;
        member.comment = one_in(3) ? any_of(NAMES("note", "a, b", "- \"x\": {")) : NULL;
        *VECTOR_ADD(&map.members) = member;
    }
    return map;
}

static json_t *meaning(const struct generated *member)
{
    json_t *map = json_object();
    FOR_EACH(inner, &member->members)
        if (!inner->is_removed)
            json_object_set(map, inner->key, meaning(inner));
    return member->value ? member->value : map;
}

static const char *quoted(const char *key)
{
    return json_line(json_string(key));
}

static const char *inline_value(const struct generated *member, const char *sign)
{
    string_list parts = {0};
    FOR_EACH(inner, &member->members)
        if (!inner->is_removed)
            string_list_add(&parts,
                            format("%s%s%s", quoted(inner->key), sign, inline_value(inner, sign)));
    return member->value ? json_line(member->value) : format("{%s}", join(&parts, ", "));
}

/* Each writer leaves out the removed members, but not the comments above them. */
static void write_comment(struct buffer *out, const struct generated *member, int column,
                          const char *mark)
{
    if (member->comment)
        buffer_add_string(out, format("%*s%s %s\n", column, "", mark, member->comment));
}

static void write_yaml(struct buffer *out, const struct generated *map, int column)
{
    FOR_EACH(member, &map->members) {
        const bool is_block = !member->value && !member->is_inline;
        write_comment(out, member, column, "#");
        if (member->is_removed)
            continue;
        buffer_add_string(out,
                          format("%*s%s:%s%s\n", column, "", quoted(member->key),
                                 is_block ? "" : " ", is_block ? "" : inline_value(member, ": ")));
        if (is_block)
            write_yaml(out, member, column + 3);
    }
}

static void write_json(struct buffer *out, const struct generated *map, int column)
{
    size_t left = json_object_size(meaning(map));
    buffer_add_string(out, "{\n");
    FOR_EACH(member, &map->members) {
        write_comment(out, member, column + 4, "//");
        if (member->is_removed)
            continue;
        buffer_add_string(out, format("%*s%s: ", column + 4, "", quoted(member->key)));
        if (member->value || member->is_inline)
            buffer_add_string(out, inline_value(member, ": "));
        else
            write_json(out, member, column + 4);
        buffer_add_string(out, --left > 0 || map->has_last_comma ? ",\n" : "\n");
    }
    buffer_add_string(out, format("%*s}%s", column, "", column == 0 ? "\n" : ""));
}

/* Only the root's keys have comments: those between a table's sections would outlive it. */
static void write_toml(struct buffer *out, const struct generated *map, int column)
{
    string_list header = {0};
    for (const char *const *key = map->path; *key; key++)
        string_list_add(&header, toml_key(text_of(*key)));
    if (header.count > 0)
        buffer_add_string(out, format("[%s]\n", join(&header, ".")));
    for (int sections = 0; sections < 2; sections++)
        FOR_EACH(member, &map->members) {
            if (sections != (!member->value && !member->is_inline))
                continue;
            if (header.count == 0)
                write_comment(out, member, column, "#");
            if (!member->is_removed && sections)
                write_toml(out, member, column);
            else if (!member->is_removed)
                buffer_add_string(
                    out, format("%s = %s\n", quoted(member->key), inline_value(member, " = ")));
        }
}

typedef void writer(struct buffer *out, const struct generated *map, int column);

/* As one of several editors would save it. */
static const char *as_saved(const char *plain, unsigned editor)
{
    struct buffer saved = {0};
    buffer_add_string(&saved, editor % 2 ? "\ufeff" : "");
    for (; *plain; plain++)
        if (*plain == '\n')
            buffer_add_string(&saved, NAMES("\n", "\r\n", "\r")[editor % 3]);
        else
            buffer_add_char(&saved, *plain);
    return buffer_text(&saved).data;
}

static const char *written(writer *write, const struct generated *root, unsigned editor)
{
    struct buffer out = {0};
    write(&out, root, 0);
    return as_saved(buffer_text(&out).data, editor);
}

static struct generated *any_member(struct generated *map)
{
    if (!map->members.items)
        abort();
    struct generated *member = &map->members.items[below(map->members.count)];
    return member->value || one_in(2) ? member : any_member(member);
}

static void require(bool holds, unsigned seed, struct saved_file *file)
{
    if (!holds || file->fault.cause)
        fail_msg("seed %u: %s\n%s\nbecame\n%s", seed, file->fault.cause ? file->fault.cause : "",
                 text_string(file->original), text_string(file->bytes));
}

static void check_removals(const char *name, writer *write)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const struct arena_mark mark = arena_mark();
        seed_chance(seed);
        struct generated root = generate(NAMES(NULL), DEPTH);
        struct saved_file file = saved_from(name, text_of(written(write, &root, seed)));
        for (size_t count = 1 + below(5); count > 0; count--) {
            struct generated *member = any_member(&root);
            member->is_removed = true;
            edit_remove(&file, member->path);
        }
        saved_flush(&file);
        require(text_is(file.bytes, written(write, &root, seed)), seed, &file);
        arena_rewind(mark);
    }
}

static void removing_members_leaves_the_file_as_if_written_without_them(void)
{
    check_removals("f.yaml", write_yaml);
    check_removals("f.jsonc", write_json);
    check_removals("f.toml", write_toml);
}

static void put_in_model(json_t *map, const char *const *path, json_t *value)
{
    for (; path[1]; path++)
        map = json_member_or_new(map, *path, json_object);
    json_object_set(map, *path, json_deep_copy(value));
}

static bool is_subsequence(struct text part, struct text whole)
{
    for (; whole.size > 0 && part.size > 0; whole = text_after(whole, 1))
        part = text_after(part, part.data[0] == whole.data[0]);
    return part.size == 0;
}

static bool has_line_ends_of(unsigned editor, const struct saved_file *file)
{
    return text_is(file->bytes, as_saved(text_string(file->plain), editor));
}

static void check_additions(const char *name, writer *write)
{
    for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
        const struct arena_mark mark = arena_mark();
        seed_chance(seed);
        struct generated root = generate(NAMES(NULL), DEPTH);
        json_t *model = meaning(&root);
        struct saved_file file = saved_from(name, text_of(written(write, &root, seed)));
        for (size_t count = 1 + below(5); count > 0; count--) {
            const struct generated *member = any_member(&root);
            const char *const *path = path_with(member->value ? root.path : member->path,
                                                format("%s%zu", awkward_text(), count));
            path = one_in(3) ? path_with(path, awkward_text()) : path;
            json_t *value = random_value(2, write != write_toml);
            edit_put(&file, path, value);
            put_in_model(model, path, value);
        }
        const struct node *result = edit_root(&file);
        require(result && json_equal(node_to_json(result, NULL, NULL), model), seed, &file);
        require(is_subsequence(file.original, file.bytes), seed, &file);
        require(has_line_ends_of(seed, &file), seed, &file);
        arena_rewind(mark);
    }
}

static void new_values_read_back_and_only_add_bytes(void)
{
    check_additions("f.yaml", write_yaml);
    check_additions("f.jsonc", write_json);
    check_additions("f.toml", write_toml);
}

/* YAML cannot tell a map that has lost its members from null. */
static json_t *without_empties(json_t *value)
{
    json_t *map = json_object();
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_put(map, table_key(at), without_empties(json_object_iter_value(at)));
    return json_is_null(value) || (json_is_object(value) && json_object_size(map) == 0) ? NULL
           : json_is_object(value)                                                      ? map
                                                                                        : value;
}

static const char *meaning_of(struct saved_file *file)
{
    const struct node *root = edit_root(file);
    const json_t *value = root ? without_empties(node_to_json(root, NULL, NULL)) : NULL;
    struct text printed = text_of("");
    if (value)
        json_print(value, JSON_SORT_KEYS, &printed);
    return printed.data;
}

static bool keeps_any(struct text comment)
{
    return comment.size > 0;
}

static size_t count_of(const char *word, struct text text)
{
    size_t count = 0;
    for (; text.size > 0; text = text_after(text, 1))
        count += text_starts_with(text, word);
    return count;
}

static void undo_splices(struct saved_file *file)
{
    splice_list splices = {0};
    FOR_EACH(made, &file->made)
        *VECTOR_ADD(&splices) = (struct splice){
            {file->plain.data + made->start, made->size}, text_string(made->former), true};
    saved_splice_all(file, &splices);
}

static void check_becoming(const char *name, writer *write)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const struct arena_mark mark = arena_mark();
        seed_chance(seed);
        const struct generated root = generate(NAMES(NULL), DEPTH);
        const struct generated other = generate(NAMES(NULL), DEPTH);
        struct saved_file file = saved_from(name, text_of(written(write, &root, seed)));
        file.keeps_comment = keeps_any;
        edit_become(&file, NAMES(NULL), node_from_json(meaning(&other)));
        const struct node *result = edit_root(&file);
        require(result && json_equal(node_to_json(result, NULL, NULL), meaning(&other)), seed,
                &file);
        require(count_of("note", file.bytes) == count_of("note", file.original), seed, &file);
        undo_splices(&file);
        require(text_equals(file.bytes, file.original), seed, &file);
        arena_rewind(mark);
    }
}

static void a_document_becomes_any_other_with_its_comments_and_can_be_restored(void)
{
    check_becoming("f.yaml", write_yaml);
    check_becoming("f.jsonc", write_json);
    check_becoming("f.toml", write_toml);
}

static void edits_in_one_pass_mean_the_same_as_one_by_one(void)
{
    for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
        const struct arena_mark mark = arena_mark();
        seed_chance(seed);
        struct generated root = generate(NAMES(NULL), DEPTH);
        const struct text content = text_of(written(write_yaml, &root, seed));
        struct saved_file files[] = {saved_from("f.yaml", content), saved_from("f.yaml", content)};
        for (size_t count = 2 + below(7); count > 0; count--) {
            const struct generated *member = any_member(&root);
            const char *const *path = member->value ? member->path : path_with(member->path, "new");
            const char *text = awkward_text();
            const size_t kind = below(4);
            for (struct saved_file *file = files; file < files + 2; file++)
                if (kind == 0)
                    edit_put(file, path, json_string(text));
                else if (kind == 1)
                    edit_add_item(file, path, text);
                else
                    (kind == 2 ? edit_remove : edit_remove_and_prune)(file, member->path);
            saved_flush(&files[0]);
        }
        require(strcmp(meaning_of(&files[0]), meaning_of(&files[1])) == 0, seed, &files[1]);
        require(true, seed, &files[0]);
        arena_rewind(mark);
    }
}

static struct text value_in(const struct saved_file *file, const char *name)
{
    struct variables variables = {0};
    dotenv_parse(".env", file->bytes, &(struct environment){0}, &variables, &(struct findings){0},
                 &(struct fault){0});
    const struct variable *variable = table_get(&variables.by_name, text_of(name));
    return variable ? variable->value : (struct text){0};
}

static void variables_read_back_and_other_lines_stay(void)
{
    for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
        seed_chance(seed);
        struct buffer all = {0};
        struct buffer others = {0};
        for (size_t count = below(6); count > 0; count--) {
            const char *other =
                any_of(NAMES("# T=1\n", "\n", "A='T=2\nT=3'\n", "export B=${T} # b\n", "TT=4\n"));
            buffer_add_string(&others, other);
            buffer_add_string(&all, other);
            buffer_add_string(
                &all, any_of(NAMES("", "T=old\n", " export T = 'old\nold'\n", "U=\"old\"\n")));
        }
        struct saved_file file =
            saved_from(".env", text_of(as_saved(buffer_text(&all).data, seed)));
        const struct text values[] = {text_of(awkward_text()),
                                      text_of(format("${A}%s", any_of(NAMES("\n", "\\"))))};
        dotenv_put(&file, "T", values[0]);
        dotenv_put(&file, "U", values[1]);
        saved_flush(&file);
        require(!text_contains(file.bytes, "old"), seed, &file);
        require(value_in(&file, "T").data && text_equals(value_in(&file, "T"), values[0]), seed,
                &file);
        require(text_equals(value_in(&file, "U"), values[1]), seed, &file);
        dotenv_put(&file, "T", (struct text){0});
        dotenv_put(&file, "U", (struct text){0});
        saved_flush(&file);
        require(text_is(file.bytes, as_saved(buffer_text(&others).data, seed)), seed, &file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(removing_members_leaves_the_file_as_if_written_without_them),
        TEST(new_values_read_back_and_only_add_bytes),
        TEST(a_document_becomes_any_other_with_its_comments_and_can_be_restored),
        TEST(edits_in_one_pass_mean_the_same_as_one_by_one),
        TEST(variables_read_back_and_other_lines_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
