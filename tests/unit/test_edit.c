/* Edits of users' files, by example. test_edit_properties.c tries generated ones. */
#include <unistd.h>

#include "core/edit/document_edit.h"
#include "core/system/user_file.h"
#include "tests/unit/support.h"

/* Splits a path at its slashes. */
static const char *const *at(const char *path)
{
    string_list keys = {0};
    for (struct text rest = text_of(path); rest.size > 0;)
        string_list_add(&keys, text_string(text_take_until(&rest, '/')));
    string_list_add(&keys, NULL);
    return keys.items;
}

/* The edits are separated by semicolons: PATH=JSON, PATH+ITEM, -PATH, or ~PATH to prune too. */
static struct saved_file edited(const char *name, const char *content, const char *edits)
{
    struct saved_file file = saved_from(name, text_of(content));
    for (struct text rest = text_of(edits); rest.size > 0;) {
        const char *edit = text_string(text_take_until(&rest, ';'));
        const char *mark = edit + strcspn(edit, "=+");
        const char *const *path = at(text_string(text_between(edit + strspn(edit, "-~"), mark)));
        if (*mark == '=')
            edit_put(&file, path, json_loads(mark + 1, JSON_DECODE_ANY, NULL));
        else if (*mark == '+')
            edit_add_item(&file, path, mark + 1);
        else
            (edit[0] == '~' ? edit_remove_and_prune : edit_remove)(&file, path);
    }
    saved_flush(&file);
    return file;
}

static void assert_bytes(const struct saved_file *file, const char *expected)
{
    if (file->fault.cause)
        fail_msg("%s, for: %s", file->fault.cause, expected);
    assert_string_equal(text_string(file->bytes), expected);
}

static void assert_edit(const char *name, const char *content, const char *edits,
                        const char *expected)
{
    const struct saved_file file = edited(name, content, edits);
    assert_bytes(&file, expected);
}

static void assert_refused(const char *name, const char *content, const char *edits, unsigned line)
{
    const struct saved_file file = edited(name, content, edits);
    assert_non_null(file.fault.cause);
    assert_int_equal(file.fault.line, line);
    assert_string_equal(text_string(file.bytes), content);
}

static void yaml_is_added_in_the_style_around_it(void)
{
    assert_edit("f.yaml", "", "a/b=1;a/c=[\"x\",\"no\"]", "a:\n  b: 1\n  c: [x, \"no\"]\n");
    assert_edit("f.yaml", "# only", "a=1", "# only\na: 1\n");
    assert_edit("f.yaml", "{}", "a/b=1;c=2", "{a: {b: 1}, c: 2}");
    assert_edit("f.yaml", "a:\n    b: 1 # b\n# z\nz: 0", "a/c=2;y=3",
                "a:\n    b: 1 # b\n    c: 2\n# z\nz: 0\ny: 3");
    assert_edit("f.yaml", "a:\n  b: 1\n", "z=3;a/c=2", "a:\n  b: 1\n  c: 2\nz: 3\n");
    assert_edit("f.yaml", "a: {b: 1} # a\n", "a/c=\"${X}\"", "a: {b: 1, c: \"${X}\"} # a\n");
    assert_edit("f.yaml", "a:\nb: {}\n", "a/x=1;b/x=1", "a:\n  x: 1\nb:\n  x: 1\n");
    assert_edit("f.yaml", "a: 1 # one\n", "a=2", "a: 2 # one\n");
}

static void json_is_added_in_the_style_around_it(void)
{
    assert_edit("f.json", "", "a/b=[1,2]", "{\n  \"a\": {\n    \"b\": [1, 2]\n  }\n}\n");
    assert_edit("f.json", "{\n}\n", "a=1", "{\n  \"a\": 1\n}\n");
    assert_edit("f.json", "{\"a\": {}}", "a/b=1;c=2", "{\"a\": {\"b\": 1}, \"c\": 2}");
    assert_edit("f.json", "{\n\t\"a\": 1 // one\n}", "b/c=2",
                "{\n\t\"a\": 1, // one\n\t\"b\": {\n\t\t\"c\": 2\n\t}\n}");
    assert_edit("f.json", "{\n \"a\": 1,\n}", "-a;b=2;c=3", "{\n \"b\": 2,\n \"c\": 3,\n}");
}

static void toml_is_added_in_the_style_around_it(void)
{
    assert_edit("f.toml", "", "s/a/x=1;s/a/e/K=\"v\"", "[s.a]\nx = 1\ne = { K = \"v\" }\n");
    assert_edit("f.toml", "[s.a]\nx = 1 # x\n[s.a.e]\nK = 1\n\n[t]\n", "s/a/y=2;s/b/x=3;m=4",
                "m = 4\n[s.a]\nx = 1 # x\ny = 2\n[s.a.e]\nK = 1\n\n[s.b]\nx = 3\n\n[t]\n");
    assert_edit("f.toml", "[s]\na.x = 1", "s/a/x=2;s/a/y=3", "[s]\na.x = 2\na.y = 3");
    assert_edit("f.toml", "s = { a = 1 }\n", "s/b c=2", "s = { a = 1, \"b c\" = 2 }\n");
    assert_edit("f.toml", "[s.a.e]\nK = 1\n", "s/a/x=1", "[s.a.e]\nK = 1\n\n[s.a]\nx = 1\n");
}

static void a_lists_item_is_found_by_its_name(void)
{
    const char *list = "l:\n  - url: u\n    name: a\n  - name: b\n";
    assert_edit("f.yaml", list, "l/a/url=1;l/b/x=2;l/c={\"name\":\"c\",\"y\":3}",
                "l:\n  - url: 1\n    name: a\n  - name: b\n    x: 2\n  - name: c\n    y: 3\n");
    assert_edit("f.yaml", list, "-l/a", "l:\n  - name: b\n");
    assert_edit("f.yaml", "l: []\n", "l/a={\"name\":\"a\"}", "l:\n  - name: a\n");
    assert_refused("f.yaml", list, "l/c/x=1", 2);
}

static bool keeps_any(struct text comment)
{
    return comment.size > 0;
}

static void assert_becomes(const char *name, const char *content, const char *value,
                           const char *expected)
{
    struct saved_file file = saved_from(name, text_of(content));
    file.keeps_comment = keeps_any;
    edit_become(&file, at(""), node_from_json(json_loads(value, 0, NULL)));
    saved_flush(&file);
    assert_bytes(&file, expected);
}

static void comments_can_outlive_their_member(void)
{
    assert_becomes("f.json", "{\n \"a\": [\n  // why\n  \"//\"\n ],\n \"b\": 1.50\n}",
                   "{\"a\": [2], \"b\": 1.5}", "{\n  // why\n \"a\": [\n  2\n ],\n \"b\": 1.50\n}");
    assert_becomes("f.toml", "x = 1\n[\"#\"]\n# old\nK = '#'\n", "{\"x\": 1}", "x = 1\n# old\n");
    assert_becomes("f.yaml", "a#: # why\n  - b#\nc: 1\n", "{\"a#\": [2], \"c\": 1}",
                   "\"a#\": [2] # why\nc: 1\n");
}

static void an_item_is_added_once(void)
{
    assert_edit("f.yaml", "l:\n- a\n", "l+b;l+a;l+b", "l:\n- a\n- b\n");
    assert_edit("f.yaml", "l: [a, 12]\n", "l+12;l+b", "l: [a, 12, b]\n");
    assert_edit("f.yaml", "l: a\n", "l+b;l+c", "l: [a, b, c]\n");
    assert_edit("f.yaml", "l: [a]\n", "-l/a;l+b", "l: [b]\n");
}

static void a_block_of_text_keeps_its_end(void)
{
    assert_edit("f.yaml", "a: 1\nb:\n  - |\n    x", "c=2", "a: 1\nc: 2\nb:\n  - |\n    x");
    assert_edit("f.yaml", "b: |+\n  x\n\n", "c=2", "c: 2\nb: |+\n  x\n\n");
    assert_edit("f.yaml", "b: |\n  x\n\n", "c=2", "b: |\n  x\nc: 2\n\n");
}

static void a_member_takes_its_comma_or_dash_along(void)
{
    const char *line = "{\"a\": 1, \"b\": 2, \"c\": 3}";
    assert_edit("f.json", line, "-a", "{\"b\": 2, \"c\": 3}");
    assert_edit("f.json", line, "-c", "{\"a\": 1, \"b\": 2}");
    assert_edit("f.json", line, "-c;-b", "{\"a\": 1}");
    assert_edit("f.json", line, "-a;-b;-c;-d", "{}");
    assert_edit("f.json", "{\n \"a\": 1, // a\n \"b\": 2,\n \"c\": 3\n}", "-b;-c",
                "{\n \"a\": 1 // a\n}");
    assert_edit("f.json", "{\n \"a\": 1,\n \"b\": 2,\n}", "-b", "{\n \"a\": 1,\n}");
    assert_edit("f.json", "{\"a\": 1\u00a0, \"b\": 2}", "-b", "{\"a\": 1\u00a0}");
    assert_edit("f.yaml", "l:\n  - a\n  - b\n  - a\n", "-l/a", "l:\n  - b\n");
}

static void a_toml_table_goes_from_wherever_it_is(void)
{
    assert_edit("f.toml", "[s.a]\nx = 1\n\n[t]\ny = 2 # y\n[s.a.env]\nK = 'v'\n[s.b]\n", "-s/a",
                "\n[t]\ny = 2 # y\n[s.b]\n");
    assert_edit("f.toml", "s.a.x = 1\ns.b.x = 2\ns.a.y = 3\n", "-s/a", "s.b.x = 2\n");
    assert_edit("f.toml", "s = { a = 1, b = 2 }\n", "-s/b", "s = { a = 1 }\n");
    assert_edit("f.toml", "[a]\n\n[b]\n\n[b.c]\n\n[d]\n\n[e]\n", "-b;-e", "[a]\n\n[d]\n");
    /* TOML 1.0 allows no comma before the brace. */
    assert_refused("f.toml", "s = { a = 1, b.x = 2 }\n", "-s/b", 1);
}

static void pruning_keeps_comments(void)
{
    assert_edit("f.yaml", "a:\n  # why\n  b:\n    c: 1\nz: 0\n", "~a/b/c", "  # why\nz: 0\n");
    assert_edit("f.yaml", "a:\n  b: 1\n", "~a/b;a/c=2", "a:\n  c: 2\n");
    assert_edit("f.yaml", "a: {}\n", "~a/b", "a: {}\n");
}

static void a_file_stays_as_its_editor_saves_it(void)
{
    assert_edit("f.yaml", "\ufeffa: 1\r\nb: 2\r\n", "-a;c/d=3", "\ufeffb: 2\r\nc:\r\n  d: 3\r\n");
    assert_edit("f.yaml", "a: \u00e9\rb: 2\r", "c=3", "a: \u00e9\rb: 2\rc: 3\r");
    assert_edit("f.yaml", "```yaml\na: 1\n```\n", "b=2", "```yaml\na: 1\nb: 2\n```\n");
    assert_refused("f.yaml",
                   "\xff\xfe"
                   "a",
                   "b=2", 1);
    assert_refused("f.yaml", "a: 1\nb: \xe9\n", "c=2", 2);
}

static void an_edit_that_would_change_more_is_refused(void)
{
    assert_refused("f.yaml", "a: &x\n  k: 1\nb: *x\n", "a/k=2", 2);
    assert_refused("f.yaml", "a: &x\n  k: 1\nb: *x\n", "-b/k", 2);
    assert_refused("f.yaml", "a: &x\n  k: 1\nb: *x\n", "a/k=2;b/k=3", 2);
    assert_refused("f.yaml", "z: 0\na: [x]\n", "a/k=2", 2);
    assert_refused("f.yaml", "text\n", "a=2", 1);
    assert_refused("f.json", "{\"a\": 1,\n\"a\": 2}", "-a", 2);
}

static struct saved_file renamed(const char *content)
{
    struct saved_file file = saved_from("f.yaml", text_of(content));
    edit_rename(&file,
                (const struct name_place[]){{at("s"), .is_key = true}, {at("f/*/list")}, {0}}, "a",
                "no");
    return file;
}

static void a_name_is_changed_where_it_stands(void)
{
    const struct saved_file file =
        renamed("s:\n  'a': # why\n    a: a\n  z: 0\n"
                "f:\n  w: {list: a}\n  x: {list: [a, b, a]}\n  y:\n    list:\n    - a # why\n");
    assert_bytes(&file, "s:\n  \"no\": # why\n    a: a\n  z: 0\n"
                        "f:\n  w: {list: \"no\"}\n  x: {list: [\"no\", b, \"no\"]}\n  y:\n    "
                        "list:\n    - \"no\" # why\n");
    assert_null(renamed("f:\n  x: &x {list: [a]}\n  y: *x\n").fault.cause);
    assert_non_null(renamed("s: &s {a: 1}\nt: *s\n").fault.cause);
    assert_non_null(renamed("s:\n  &k a: 1\n").fault.cause);
}

static void assert_dotenv(const char *content, const char *value, const char *expected)
{
    struct saved_file file = saved_from(".env", text_of(content));
    dotenv_put(&file, "T", value ? text_of(value) : (struct text){0});
    saved_flush(&file);
    assert_bytes(&file, expected);
}

static void a_variable_keeps_its_place_and_loses_its_old_values(void)
{
    assert_dotenv("A=1", "it's", "A=1\nT='it\\'s'\n");
    assert_dotenv("T=old\nA=${T}\nT='older\n'\n", "new", "T=new\nA=${T}\n");
    assert_dotenv("  export T=old # why\r\n", "new", "  export T=new # why\r\n");
    assert_dotenv("T='old'# why\n", "new", "T=new # why\n");
    assert_dotenv("T=old\nT\n", NULL, "T\n");
    assert_dotenv("````\n```\nT=old\n```\n````\n", "new", "````\n```\nT=new\n```\n````\n");
    assert_dotenv("T=old\nT\n", "new", "T=new\nT\nT=new\n");
}

static void a_value_that_an_open_quote_would_swallow_is_refused(void)
{
    struct saved_file file = saved_from(".env", text_of("A='open\n"));
    dotenv_put(&file, "T", text_of("a b"));
    assert_false(saved_is_changed(&file));
    assert_string_equal(file.fault.cause, "T would not read back as it was written");
}

static void a_file_that_changed_meanwhile_is_not_written(void)
{
    struct saved_file file = saved_open(scratch_file("f.yaml", "a: 1\n"));
    edit_put(&file, at("b"), json_true());
    scratch_file("f.yaml", "a: 2\n");
    assert_string_equal(saved_write(&file).cause, "another program changed it meanwhile");
    assert_string_equal(text_string(saved_open(file.path).bytes), "a: 2\n");
    assert_int_equal(access(scratch_path(".f.yaml.mcpconf-draft"), F_OK), -1);
}

static void assert_repair(const char *now, const char *expected)
{
    scratch_file(".f.json.mcpconf-former", "{\"a\": \"longer\"}");
    scratch_file(".f.json.mcpconf-draft", "{\"b\": 1}");
    const char *path = scratch_file("f.json", now);
    assert_int_equal(user_file_repair(path), 0);
    assert_string_equal(text_string(saved_open(path).bytes), expected);
    assert_int_equal(access(scratch_path(".f.json.mcpconf-former"), F_OK), -1);
}

static void only_a_file_that_was_overwritten_halfway_is_repaired(void)
{
    assert_repair("{\"b\": 1longer\"}", "{\"b\": 1}");
    assert_repair("{\"b\": 1}       ", "{\"b\": 1}");
    assert_repair("{\"a\": \"longer\"}", "{\"a\": \"longer\"}");
    assert_repair("{\"b\": \"the client's\"}", "{\"b\": \"the client's\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(yaml_is_added_in_the_style_around_it),
        TEST(json_is_added_in_the_style_around_it),
        TEST(toml_is_added_in_the_style_around_it),
        TEST(a_lists_item_is_found_by_its_name),
        TEST(comments_can_outlive_their_member),
        TEST(an_item_is_added_once),
        TEST(a_block_of_text_keeps_its_end),
        TEST(a_member_takes_its_comma_or_dash_along),
        TEST(a_toml_table_goes_from_wherever_it_is),
        TEST(pruning_keeps_comments),
        TEST(a_file_stays_as_its_editor_saves_it),
        TEST(an_edit_that_would_change_more_is_refused),
        TEST(a_name_is_changed_where_it_stands),
        TEST(a_variable_keeps_its_place_and_loses_its_old_values),
        TEST(a_value_that_an_open_quote_would_swallow_is_refused),
        TEST(a_file_that_changed_meanwhile_is_not_written),
        TEST(only_a_file_that_was_overwritten_halfway_is_repaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
