#include "core/parse/reader.h"

#include "core/base/limits.h"

const char *without_underscores(struct text number)
{
    char *digits = arena_alloc(number.size + 1);
    for (size_t i = 0, size = 0; i < number.size; i++)
        if (number.data[i] != '_')
            digits[size++] = number.data[i];
    return digits;
}

bool reader_sees(const struct reader *reader, const char *characters)
{
    return reader->rest.size > 0 && reader->rest.data[0] &&
           strchr(characters, reader->rest.data[0]);
}

void reader_advance(struct reader *reader, size_t size)
{
    for (size_t i = 0; i < size; i++)
        reader->line += reader->rest.data[i] == '\n';
    reader->rest = text_after(reader->rest, size);
}

void reader_fail(struct reader *reader, const char *at, const char *cause, const char *cure)
{
    struct fault *error = reader->error;
    *error = (struct fault){cause, cure, 1, 1};
    for (const char *byte = reader->whole.data; byte < at; byte++) {
        const bool continues_character = ((unsigned char)*byte & 0xc0) == 0x80;
        error->line += *byte == '\n';
        error->column = *byte == '\n' ? 1 : error->column + !continues_character;
    }
    longjmp(reader->failed, 1);
}

void reader_fail_encoding(struct reader *reader, const char *at)
{
    reader_fail(reader, at, "the file's encoding is not UTF-8", not_utf8_cure);
}

void reader_expected(struct reader *reader, const char *expected, const char *cure)
{
    static const struct {
        const char *cure, *starts[6];
    } mistakes[] = {
        {"replace the curly quotes with straight ones (\")",
         {"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}},
        {"resolve the merge conflict", {"<<<<<<<", "=======", ">>>>>>>"}},
        {"start a comment with # in TOML, and with // in JSON", {"//", "/*"}},
        {"remove the semicolon, which ends no line and starts no comment", {";"}},
        {"put the reference in double quotes", {"$"}},
        {"remove the Markdown fence, and any text around it", {"```"}},
        {"remove the dots, which stand for something that an example left out", {"..."}},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        for (const char *const *start = mistakes[i].starts; *start; start++)
            if (text_starts_with(reader->rest, *start))
                cure = mistakes[i].cure;
    reader_fail(reader, reader->rest.data, format("expected %s", expected), cure);
}

void reader_count(struct reader *reader, size_t depth, size_t values)
{
    reader->values += values;
    if (depth > LIMIT_DEPTH || reader->values > LIMIT_VALUES)
        reader_fail(reader, reader->rest.data,
                    depth > LIMIT_DEPTH
                        ? format("nesting is past the limit of %d levels", LIMIT_DEPTH)
                        : "the file is past the limit of a million values, with aliases expanded",
                    "keep the servers in a smaller, flatter file of their own");
}
