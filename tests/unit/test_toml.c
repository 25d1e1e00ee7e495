#include "core/base/limits.h"
#include "core/parse/document.h"
#include "tests/unit/support.h"

static const struct node *parse(const char *text)
{
    const struct node *root = NULL;
    struct fault error;
    if (document_parse("config.Toml", text_of(text), &root, &error) < 0)
        fail_msg("%.200s: %u:%u: %s", text, error.line, error.column, error.cause);
    return root;
}

static struct fault refusal(const char *text)
{
    const struct node *root = NULL;
    struct fault error = {"", ""};
    if (document_parse("config.toml", text_of(text), &root, &error) == 0)
        fail_msg("accepted: %.200s", text);
    return error;
}

static void assert_reads_as(const char *text, const char *expected)
{
    assert_json(node_to_json(parse(text), NULL, NULL), expected);
}

static void assert_value(const char *text, const char *expected)
{
    assert_reads_as(format("v = %s", text), format("{'v': %s}", expected));
}

static void toml_as_people_save_it(void)
{
    static const char *const forms[] = {
        "[s.a]\nargs = [1, \"#\"]",
        "\xef\xbb\xbf[s.a]\r\nargs = [\r\n1,\r\"#\"]\r\n",
        "# x\n  [ s . 'a' ] # y\n\n\t\"args\"=[ # z\n1 ,'#', ] # end",
        "\n```toml\n[s.a]\nargs = [1, \"#\"]\n```\n",
        "[s.a]\n\u00a0\u00a0args\u00a0=\u3000[1,\u00a0\"#\"]\u00a0",
        "s.a.args = [1, \"#\"]",
        "[s]\na = {\n  args = [1, \"#\"], # x\n}",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_reads_as(forms[i], "{'s': {'a': {'args': [1, '#']}}}");
    assert_reads_as(" # nothing\n", "null");
}

static void strings_of_all_four_kinds(void)
{
    assert_value("\"\\b\\t\\n\\f\\r\\e\\\"\\\\\"", "'\\b\\t\\n\\f\\r\\u001b\\\"\\\\'");
    assert_value("\"\\x00\\xe9\\u20AC\\U0001d11e\"", "'\\u0000\u00e9\u20ac\U0001d11e'");
    assert_value("'C:\\new\\'", "'C:\\\\new\\\\'");
    assert_value("\"\"\"\r\na\r\nb \\ \n\n  c\"\"\"\"\"", "'a\\nb c\\\"\\\"'");
    assert_value("'''\n\\\n''''", "'\\\\\\n\\u0027'");
    assert_value("[\"\", '', \"\"\"\"\"\", '''''', \"\u00a0\"]", "['', '', '', '', '\u00a0']");
}

static void numbers_keep_their_spelling(void)
{
    assert_value("[+1, -0, 1_000, 0xfF, 0o17, 0b1_1, 1.5, 1e0_2, -2E-1, true, false]",
                 "[1, 0, 1000, 255, 15, 3, 1.5, 100.0, -0.2, true, false]");
    assert_value("-9223372036854775808", "-9223372036854775808");
    assert_true(text_is(node_get(parse("v = 1_0.50 # x"), "v")->text, "1_0.50"));
}

static void dates_inf_and_nan_are_strings(void)
{
    static const char *const words[] = {"2024-02-29", "2024-01-02 03:04",          "23:59:60.5",
                                        "07:30",      "2024-01-02t03:04:05+01:00", "-inf",
                                        "nan",        "2024-01-02T03:04Z"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_value(format("%s # x", words[i]), format("'%s'", words[i]));
}

static void misspelt_values_are_refused(void)
{
    static const char *const values[] = {
        "01",
        "1__0",
        "1_",
        "0x",
        "-0x1",
        "0b2",
        "1.",
        ".5",
        "1e",
        "1e999",
        "2023-02-29",
        "24:00",
        "07:30Z",
        "1:30",
        "[1 2]",
        "2024-01-02T",
        "\"\\ud800\"",
        "\"\\x1\"",
        "\"\\ \"",
        "{a\n= 1}",
        "{,}",
        "''''''''' ",
        "\"\\U00110000\"",
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_int_equal(refusal(format("v = %s", values[i])).line, 1);
}

static void tables_may_be_filled_in_any_order(void)
{
    assert_reads_as("[a.b]\nx = 1\n[c]\n[a]\nd.e = 2\nd.f = 3\n[a.d.g]",
                    "{'a': {'b': {'x': 1}, 'd': {'e': 2, 'f': 3, 'g': {}}}, 'c': {}}");
    assert_reads_as("[[a]]\nx = 1\n[a.b]\n[[a]]\n[a.b]\n[[a.c]]",
                    "{'a': [{'x': 1, 'b': {}}, {'b': {}, 'c': [{}]}]}");
    assert_reads_as("'a.b' = 1\n\"\" = 2\n3.4 = 5", "{'a.b': 1, '': 2, '3': {'4': 5}}");
}

static void nothing_is_defined_twice(void)
{
    static const char *const texts[] = {
        "a = 1\n'a' = 2",
        "[a]\n[a]",
        "a.b = 1\n[a]",
        "a = {}\n[a.b]",
        "a = {}\na.b = 1",
        "a = [{}]\n[[a]]",
        "[[a]]\n[a]",
        "[a]\n[[a]]",
        "a = 1\na.b = 2",
        "[a.b]\n[a]\nb.c = 1",
        "[[a.b]]\n[a]\nb.c = 1",
        "a = {b = 1,\nb = 2}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_non_null(strstr(refusal(texts[i]).cure, "the first is on line 1"));
}

static void nodes_know_their_lines(void)
{
    const struct node *table = node_get(parse("[a.b]\ns = '''\n\n'''\n# x\n[a]\nl = [\n1]"), "a");
    assert_int_equal(table->line, 6);
    assert_int_equal(node_get(table, "b")->line, 1);
    assert_int_equal(node_get(table, "l")->line, 7);
    assert_int_equal(node_get(table, "l")->members.items[0].line, 8);
}

static void errors_give_their_place_and_cure_but_not_the_text(void)
{
    static const struct {
        const char *text;
        unsigned line, column;
        const char *cure;
    } faults[] = {
        {"a = SECRET", 1, 5, "double quotes"},
        {"'\u00e9' = \u201cSECRET\u201d", 1, 7, "curly"},
        {"a = \"SECRET\u201d", 1, 5, "curly"},
        {"a = \"SECRET\nb = \"\"", 1, 5, "closing quote"},
        {"a = '''SECRET\n", 1, 5, "three quotes"},
        {"a = \"C:\\Users\\SECRET\"", 1, 8, "single quotes"},
        {"a = \"SECRET\\\"", 1, 5, "single quotes"},
        {"a = \"x \"SECRET\"\"", 1, 9, "one pair of quotes"},
        {"a = ${SECRET}", 1, 5, "reference"},
        {"a = True", 1, 5, "lower case"},
        {"a = null", 1, 5, "leave the key out"},
        {"a = 30s", 1, 5, "unit"},
        {"a = 9223372036854775808", 1, 5, "double quotes"},
        {"a =\n'SECRET'", 1, 4, "line of its key"},
        {"a = 'SECRET',", 1, 13, "remove the comma"},
        {"a = ['SECRET'\nb = 1", 2, 1, "opened on line 1"},
        {"\na = {b = 1,", 2, 12, "opened on line 2"},
        {"{\"SECRET\": 1}", 1, 1, ".json"},
        {"env = {\"SECRET\": 1}", 1, 16, "key = value"},
        {"[a.my SECRET]", 1, 7, "double quotes"},
        {"[a.SECRET]\n\n[a.SECRET]", 3, 4, "line 1"},
        {"// SECRET", 1, 1, "#"},
        {"a = [\n<<<<<<< SECRET", 2, 1, "merge conflict"},
        {"a = '\u00e9'\nb = 'SECRET\xe9'", 2, 12, "UTF-8"},
        {"a = 'SECRET\033'", 1, 12, "invisible"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const struct fault error = refusal(faults[i].text);
        if (error.line != faults[i].line || error.column != faults[i].column ||
            !strstr(error.cure, faults[i].cure))
            fail_msg("%s: %u:%u: %s", faults[i].text, error.line, error.column, error.cure);
        assert_null(strstr(format("%s %s", error.cause, error.cure), "SECRET"));
    }
}

static const char *repeated(const char *part, int count)
{
    struct buffer text = {0};
    while (count-- > 0)
        buffer_add_string(&text, part);
    return buffer_text(&text).data;
}

static void assert_past_limit(const char *text)
{
    assert_non_null(strstr(refusal(text).cause, "limit"));
}

static void every_way_to_nest_stops_at_the_limit(void)
{
    const int below_root = LIMIT_DEPTH - 1;
    const char *path = repeated("a.", below_root - 1);
    parse(format("%sa.a = 1", path));
    parse(format("[%sa]\na = 1", path));
    parse(format("a = %s%s", repeated("[", below_root), repeated("]", below_root)));
    assert_past_limit(format("%sa.a.a = 1", path));
    assert_past_limit(format("[%sa.a]", path));
    assert_past_limit(format("[[%sa]]", path));
    assert_past_limit(format("[%sa]\na = []", path));
    assert_past_limit(format("a = %s", repeated("[", LIMIT_DEPTH)));
    assert_past_limit(repeated("a = {", LIMIT_DEPTH));
    assert_past_limit(repeated("a.", 200000));
}

static void tables_count_as_values(void)
{
    assert_past_limit(repeated("[[a]]\nb.c.d = ''\n", LIMIT_VALUES / 4));
}

static void keys_and_values_are_printed_on_one_line(void)
{
    const json_t *value = json_loads(
        "{\"a-1\": [1, null, 0.1, {\"b.c\": true}], \"\": {}, \"d\": null, \"e\": []}", 0, NULL);
    assert_string_equal(toml_value(value),
                        "{ a-1 = [1, 0.1, { \"b.c\" = true }], \"\" = {}, e = [] }");
}

static void every_printed_character_reads_back(void)
{
    struct buffer all = {0};
    for (int code = 0; code <= 0x7f; code++)
        buffer_add_char(&all, (char)code);
    buffer_add_string(&all, "\u00e9\u2028\U0001d11e");
    const struct text text = buffer_text(&all);
    const struct member *pair =
        parse(format("%s = %s", toml_key(text), toml_value(json_from_text(text))))->members.items;
    assert_true(text_equals(pair->key, text));
    assert_true(text_equals(pair->value->text, text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(toml_as_people_save_it),
        TEST(strings_of_all_four_kinds),
        TEST(numbers_keep_their_spelling),
        TEST(dates_inf_and_nan_are_strings),
        TEST(misspelt_values_are_refused),
        TEST(tables_may_be_filled_in_any_order),
        TEST(nothing_is_defined_twice),
        TEST(nodes_know_their_lines),
        TEST(errors_give_their_place_and_cure_but_not_the_text),
        TEST(every_way_to_nest_stops_at_the_limit),
        TEST(tables_count_as_values),
        TEST(keys_and_values_are_printed_on_one_line),
        TEST(every_printed_character_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
