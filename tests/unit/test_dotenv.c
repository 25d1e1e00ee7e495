#include <errno.h>

#include "tests/unit/support.h"

static json_t *parse(const char *text, struct findings *findings)
{
    struct variables variables;
    assert_int_equal(dotenv_parse("f", text_of(text), &request_with("E=env")->process.environment,
                                  &variables, findings, &(struct fault){0}),
                     0);
    json_t *values = json_object();
    for (void *at = table_first(&variables.by_name); at; at = table_next(&variables.by_name, at)) {
        const struct variable *variable = table_value(at);
        if (variable)
            json_put(values, table_key(at), json_from_text(variable->value));
    }
    return values;
}

static void every_way_to_write_a_value(void)
{
    static const char *const forms[][2] = {
        {"A=1", "1"},
        {"  export   A = 1  ", "1"},
        {"'A'=1", "1"},
        {"A=", ""},
        {"A= # note", "# note"},
        {"A=#1", "#1"},
        {"A=a#b c # note", "a#b c"},
        {"A=a=b", "a=b"},
        {"A=C:\\new", "C:\\new"},
        {"A='a\\n\\'b\\\\c' # note", "a\\n'b\\c"},
        {"A=\"a\\n\\t\\\"b\\q\"", "a\n\t\"b\\q"},
        {"A=\"C:\\\\dir\\\\\"\nB=\"x\"", "C:\\dir\\"},
        {"A='dir\\'", "dir\\"},
        {"A=\"one\r\n# two\r\"", "one\n# two\n"},
        {"A=0\nA=1", "1"},
        {"B=b\nE=own\nA=${B}${E}", "bown"},
        {"A=\"${E} $E ${LATER} $${E}\"\nLATER=1", "env $E ${LATER} $env"},
        {"A='${E}'", "${E}"},
        {"A=${NONE:-x}", "x"},
        {"\xef\xbb\xbf"
         "A=1\rB=2\r",
         "1"},
        {"\u00a0A\u00a0=\u00a0\u043a\u043b\u044e\u0447\u00a0", "\u043a\u043b\u044e\u0447"},
        {"```env\nA=1\n```\n", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct findings findings = {0};
        const char *value = json_member_string(parse(forms[i][0], &findings), "A");
        assert_string_equal(value ? value : forms[i][0], forms[i][1]);
        assert_int_equal(findings.listed[LEVEL_WARNING].count, 0);
    }
}

static void an_unreadable_line_is_named_by_number_and_spoils_no_other(void)
{
    struct findings findings = {0};
    assert_json(parse("A=\"1\n1\"\nno equals here\nB='x' y\nC=\"open\nD=4\n=5", &findings),
                "{'A': '1\\n1', 'D': '4'}");
    const unsigned lines[] = {3, 4, 5, 7};
    assert_int_equal(findings.listed[LEVEL_WARNING].count, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(findings.listed[LEVEL_WARNING].items[i].at.line, lines[i]);
}

static void utf16_is_refused_by_name(void)
{
    struct fault error;
    const struct text saved = {"\xff\xfe"
                               "A\0=\0"
                               "1\0",
                               8};
    assert_int_equal(dotenv_parse("f", saved, &(struct environment){0}, &(struct variables){0},
                                  &(struct findings){0}, &error),
                     -EILSEQ);
    assert_non_null(strstr(error.cause, "UTF-16"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_way_to_write_a_value),
        TEST(an_unreadable_line_is_named_by_number_and_spoils_no_other),
        TEST(utf16_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
